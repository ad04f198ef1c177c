// The fault run: npm run chaos -- [--seed N] [--runs N] [--at-once N] [--keep]
import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { CHECKS, REPLAYS } from './evidence.js';
import { faultRun } from './fault-run.js';
import { KINDS } from './killer.js';

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

const options = new Command('chaos')
  .option('--seed <n>', 'decides what is killed, and after how much progress', count, randomInt(1, 2 ** 31))
  .option('--runs <n>', 'how many runs to disturb', count, 200)
  .option('--at-once <n>', 'how many go on together', count, 12)
  .option('--keep', 'leave the scratch files if a check fails')
  .parse()
  .opts();

console.log(`Seed ${options.seed}`);
const interrupted = new Promise((_, reject) => {
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => reject(new Error('Interrupted')));
});
const report = await faultRun({ ...options, interrupted, log: console.log });
const { kills, failures, errors } = report;
const killed = KINDS.map((kind) => `${kind} ${kills.filter((victim) => victim.kind === kind).length}`);

console.log(`
Seed ${options.seed}: ${options.runs} runs in ${Math.round(process.uptime())} s, ${report.realRuns} of them with claude
${kills.length} kills: ${killed.join(', ')}
${report.steps} steps, of which ${report.hitSteps} lost a process; ${report.answers} answers; ${report.resumes} resumes
${errors.length} commands gave up and were typed again${['', ...new Set(errors)].join('\n  ')}
`);
for (const check of [...Object.keys(CHECKS), REPLAYS]) {
  const failed = failures.filter((failure) => failure.check === check);
  console.log(`${failed.length > 0 ? 'FAILED' : 'ok    '} ${check}`);
  for (const { run = 'the engine', what } of failed) console.log(`         ${run}: ${what}`);
}
process.exit(failures.length > 0 ? 1 : 0);
