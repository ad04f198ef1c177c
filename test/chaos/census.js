// The processes of one scratch world. It reads /proc itself, so that it shares no mistake with the product.
import { readdirSync, readFileSync } from 'node:fs';

const PROGRAMS = {
  cli: 'dist/gatewalk.cjs',
  worker: 'dist/embedded-worker.js',
  server: 'start-dev',
  supervisor: 'dist/supervisor.js',
  shim: 'dist/shim.js',
};

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

function describe(pid, environ) {
  const variable = (name) => new RegExp(`(?:^|\0)${name}=([^\0]*)`).exec(environ)?.[1];
  const command = read(pid, 'cmdline').replaceAll('\0', ' ');
  return {
    pid,
    parent: Number(read(pid, 'stat').split(') ').at(-1).split(' ')[1]),
    command,
    kind: Object.keys(PROGRAMS).find((kind) => command.includes(PROGRAMS[kind])),
    run: variable('GATEWALK_RUN'),
    launch: variable('GATEWALK_LAUNCH'),
  };
}

/** Every process of the world inherits `token` in its PATH, and no other has it. */
export function census(token) {
  const processes = readdirSync('/proc').flatMap((name) => {
    const environ = /^\d+$/.test(name) ? read(name, 'environ') : '';
    return environ.includes(token) ? [describe(Number(name), environ)] : [];
  });
  const shims = new Set(processes.filter(({ kind }) => kind === 'shim').map(({ pid }) => pid));
  const jobKind = ({ command }) => (command.includes('/run.sh') ? 'command' : 'agent');
  // Between fork and exec a child looks like its parent, and its death would be put down to the wrong process.
  const isFork = ({ kind, parent }) => kind && processes.some((other) => other.pid === parent && other.kind === kind);
  return processes.map((each) => {
    if (isFork(each)) return { ...each, kind: undefined };
    return each.launch && shims.has(each.parent) ? { ...each, kind: jobKind(each) } : each;
  });
}

/** Says whether it was still there. */
export function kill({ pid }) {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
