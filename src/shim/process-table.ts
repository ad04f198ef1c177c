import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { orNothing } from '../program/or-nothing.ts';

/** A pid with its start time, so that a pid which the system has reused is never taken for ours. */
export interface ProcessId {
  pid: number;
  started: string;
}

export interface ProcessRow extends ProcessId {
  parent: number;
  /** Whether its environment holds the text that was asked about. */
  marked: boolean;
}

/** The living processes. One that has exited, but has not been waited for, is not among them. */
export interface ProcessTable {
  find(pid: number): ProcessId | undefined;
  one(pid: number, mark: string): ProcessRow | undefined;
  all(mark: string): ProcessRow[];
}

const readProc = (path: string) => orNothing(() => readFileSync(`/proc/${path}`, 'latin1')) ?? '';

function procRow(pid: number) {
  const stat = readProc(`${pid}/stat`);
  // The name in brackets may hold anything, so fields are counted from its end. See proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || fields[0] === 'Z' || fields[0] === 'X') return undefined;
  return { pid, parent: Number(fields[1]), started: `${bootId}+${fields[19]}` };
}

const bootId = readProc('sys/kernel/random/boot_id').trim();

const procTable: ProcessTable = {
  find: procRow,
  one(pid, mark) {
    const row = procRow(pid);
    return row && { ...row, marked: readProc(`${pid}/environ`).includes(mark) };
  },
  all: (mark) =>
    readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && procTable.one(Number(name), mark)) || []),
};

function psRows(selection: string[], mark: string): ProcessRow[] {
  const { stdout } = spawnSync('ps', [...selection, '-o', 'pid=,ppid=,state=,lstart=,command='], {
    encoding: 'utf8',
    env: { PATH: `/bin:/usr/bin:${process.env.PATH}`, LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: 2 ** 28,
  });
  return (stdout ?? '').split('\n').flatMap((line) => {
    const [, pid, parent, started] = /^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(\w{3} \w{3} +\d+ [\d:]+ \d{4})/.exec(line) ?? [];
    return started ? [{ pid: Number(pid), parent: Number(parent), started, marked: line.includes(mark) }] : [];
  });
}

/** For systems with no /proc. BSD's `e` appends each process's environment to its command. */
export const psTable: ProcessTable = {
  find: (pid) => psRows(['-p', String(pid)], '')[0],
  one: (pid, mark) => psRows(['eww', '-p', String(pid)], mark)[0],
  all: (mark) => psRows(['axeww'], mark),
};

export const processTable = process.platform === 'linux' ? procTable : psTable;
