#!/usr/bin/env node
// Runs the command line from V8's compiled code, which saves each command about 60 ms. Node's own compile cache holds
// only what is compiled before a module runs, and so next to none of a bundle.
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { orNothing } from '../program/or-nothing.ts';
import { fullDisk } from '../store/disk.ts';
import { homeDir } from '../store/home-dir.ts';

/** Set by the build. V8 itself would take the code of any source of the same length. */
declare const BUNDLE_DIGEST: string;

const filename = join(import.meta.dirname, 'cli.cjs');
const folder = join(homeDir(), 'cache');
const command = /^[a-z-]{1,20}$/.exec(process.argv[2] ?? '')?.[0];
const file = join(folder, `${command}${process.argv.includes('--dry-run') ? '-dry' : ''}-${process.version}`);
const header = Buffer.from(BUNDLE_DIGEST);
/** Another account's code must never be run. */
const isOurs = (path: string) => orNothing(() => statSync(path).uid) === process.getuid?.();

const kept = command && isOurs(folder) ? orNothing(() => readFileSync(file)) : undefined;
const cachedData = kept?.subarray(0, header.length).equals(header) ? kept.subarray(header.length) : undefined;
const script = new Script(`(function (require, __filename) {${readFileSync(filename, 'utf8')}\n})`, {
  filename,
  cachedData,
});

/** Never makes the home: a command that only looks leaves a new machine as it was. */
function keep() {
  const draft = `${file}.${process.pid}`;
  orNothing(() => mkdirSync(folder, { mode: 0o700 }));
  if (!isOurs(folder) || fullDisk(folder)) return;
  orNothing(() => {
    writeFileSync(draft, Buffer.concat([header, script.createCachedData()]), { flush: true });
    renameSync(draft, file);
  });
  rmSync(draft, { force: true });
}

// A command that is refused has run too little of its code.
if (command && (!cachedData || script.cachedDataRejected))
  process.once('exit', (code) => [0, 3].includes(code) && keep());
script.runInThisContext()(createRequire(filename), filename);
