import { cleanRuns } from '../../runs/clean.ts';
import { changesOf, type Change } from '../../runs/diff.ts';
import { landRun } from '../../runs/land/index.ts';
import { ANY_RUN, PASSED_RUN } from '../../runs/select.ts';
import { marked } from '../format-run.ts';
import { connect, connectToRun, type RunChoice } from '../options.ts';
import { inert, printJson, stderr, stdout } from '../terminal.ts';

export async function diff(prefix: string | undefined, options: RunChoice & { stage?: string; stat?: boolean }) {
  const { session, id } = await connectToRun(prefix, options, ANY_RUN);
  const changes = await changesOf(session, id, options.stage);
  if (options.json) return printJson(await Promise.all(changes.map((change) => toJson(change, options.stat))));
  let isEmpty = true;
  for (const change of changes) {
    if (change.step) stdout.line(stdout.paint('bold', `# ${change.step}`));
    const decoder = new TextDecoder();
    let partial = '';
    for await (const chunk of change.show(options.stat ? 'stat' : 'patch')) {
      isEmpty = false;
      // Off a terminal the patch stays exact, for `git apply`.
      if (!process.stdout.isTTY) await stdout.pour(chunk);
      else {
        const lines = (partial + decoder.decode(chunk, { stream: true })).split('\n');
        partial = lines.pop() ?? '';
        await stdout.pour(lines.map((line) => `${coloured(line)}\n`).join(''));
      }
    }
  }
  return isEmpty ? stderr.line('No changes.') : undefined;
}

function coloured(line: string) {
  const style = /^(?:diff|index|---|\+\+\+) /.test(line)
    ? 'bold'
    : ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)];
  return style ? stdout.paint(style, line) : inert(line);
}

async function toJson(change: Change, statOnly: boolean | undefined) {
  const chunks = [];
  if (!statOnly) for await (const chunk of change.show('patch')) chunks.push(chunk);
  return { ...change, files: await change.files(), patch: statOnly ? undefined : Buffer.concat(chunks).toString() };
}

export async function land(prefix: string | undefined, options: RunChoice & { squash?: boolean }) {
  const { session, id } = await connectToRun(prefix, options, PASSED_RUN);
  const landing = await landRun(session, id, options);
  if (options.json) return printJson(landing);
  const { landed, onto, commit, checked } = landing;
  const after = checked.length > 0 ? `, after ${checked.join(', ')} passed on the merged files` : '';
  const words = landed
    ? `Run ${id} is on ${onto}, at ${commit.slice(0, 12)}${after}.`
    : `Run ${id} has nothing that is not on ${onto}.`;
  return stdout.line(`${marked(stdout, 'passed')} ${inert(words)}`);
}

export async function clean(prefix: string | undefined, options: RunChoice & { dryRun?: boolean }) {
  const one = (prefix ?? options.run) === undefined ? undefined : await connectToRun(prefix, options, ANY_RUN);
  const results = await cleanRuns(one?.session ?? (await connect()), one?.id, options);
  if (options.json) printJson(results);
  else if (results.length === 0) stdout.line('There is no worktree to remove.');
  else
    for (const { id, removed, message } of results)
      stdout.line(`${marked(stdout, removed ? 'passed' : 'skipped')} ${id}  ${inert(message)}`);
  return one && !options.dryRun && results.some(({ removed }) => !removed) ? 1 : 0;
}
