// `npm run bench` runs every part, and `npm run bench peers web` only those. Each prints its section of docs/performance.md.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';

const PARTS = ['peers', 'overhead', 'commands', 'tasks', 'front-ends', 'web', 'fleet', 'long-run'];
const asked = process.argv.slice(2);

console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}.`);
for (const part of asked.length > 0 ? asked : PARTS) {
  if (!PARTS.includes(part)) throw new Error(`The parts are ${PARTS.join(', ')}`);
  console.log(`\n${part}\n`);
  execFileSync(process.execPath, [`bench/${part}.js`], { stdio: 'inherit' });
}
