import { CommanderError } from 'commander';
import { InvalidPipelineError } from '../program/problem.ts';
import { hasCode, messageOf, UsageError } from '../program/errors.ts';
import { commandLine } from './command-line.ts';
import { printProblems } from './format-problems.ts';
import { inert, stderr } from './terminal.ts';

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (process.env.GATEWALK_DEBUG) console.error(error);
  if (error instanceof InvalidPipelineError) printProblems(stderr, error.problems);
  else stderr.line(`${stderr.paint('red', 'error:')} ${inert(messageOf(error))}`);
  return error instanceof UsageError ? 2 : 1;
}

// As after `gatewalk logs | head`. A run that was being followed goes on.
process.stdout.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? 141 : 1));

async function main() {
  try {
    await commandLine().parseAsync();
  } catch (error) {
    process.exitCode = exitCodeFor(error);
  }
  // Idle connections and timers need not be waited for, but output that is still on its way must be.
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write('', resolve))),
  );
  process.exit();
}

void main();
