import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { closeSync, constants, openSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { MARK_VARIABLE } from './processes.ts';
import type { Order } from './protocol.ts';

interface Spawned {
  child: ChildProcess;
  stdout: Readable;
  stderr: Readable;
}

/** Starts the job in a process group of its own. */
export function spawnJob({ job, dir, mark }: Order): Spawned {
  const options = { cwd: job.cwd, env: { ...job.env, [MARK_VARIABLE]: mark }, detached: true };
  if (job.events) {
    const child = spawn(job.command, job.args, options);
    // A process that exits without reading its input is judged by its exit.
    child.stdin.on('error', () => {}).end(job.stdin);
    return { child, stdout: child.stdout, stderr: child.stderr };
  }
  // Node's own pipes are sockets, on which a script's `> /dev/stderr` fails.
  const [outPath, errPath] = [join(dir, 'stdout'), join(dir, 'stderr')];
  execFileSync('mkfifo', [outPath, errPath]);
  const [out, err] = [openPipe(outPath), openPipe(errPath)];
  const child = spawn(job.command, job.args, { ...options, stdio: ['ignore', out.writeEnd, err.writeEnd] });
  closeSync(out.writeEnd);
  closeSync(err.writeEnd);
  return { child, stdout: out.reader, stderr: err.reader };
}

function openPipe(path: string) {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, 'w');
  unlinkSync(path);
  return { reader: new Socket({ fd, writable: false }), writeEnd };
}
