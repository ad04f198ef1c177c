import * as z from 'zod';
import { listArtifacts, readArtifact } from '../../runs/artifacts.ts';
import { changesOf, type Change } from '../../runs/diff.ts';
import { findArtifact } from '../../runs/find-artifact.ts';
import { tailLogs } from '../../runs/log-tail.ts';
import { ANY_RUN, selectRun } from '../../runs/select.ts';
import { stepLine } from '../describe.ts';
import { joined, MAX_QUOTED, named, page, quote } from '../text.ts';
import { offset, optionalText, READS, run_id, stage, tool } from '../tool.ts';

const MAX_LOG_LINES = 1000;
const MAX_LOG_LINE = 500;

const shortened = (line: string) =>
  line.length > MAX_LOG_LINE ? `${line.slice(0, MAX_LOG_LINE / 2)} … ${line.slice(-MAX_LOG_LINE / 2)}` : line;

export const logs = tool({
  name: 'logs',
  description: "Shows the last lines that a run's agents and commands printed, step by step.",
  annotations: READS,
  input: { run_id, lines: z.number().int().min(1).max(MAX_LOG_LINES).default(50), stage },
  async run(args, { session }) {
    const id = await selectRun(session, args.run_id, ANY_RUN);
    const tails = await tailLogs(session, id, args.lines, args.stage);
    const text = joined(
      tails.map(({ step, lines, isCut }) => [
        stepLine(step) + (isCut ? ' (earlier lines are left out)' : ''),
        lines.map((line) => quote(shortened(line))),
      ]),
    );
    if (text.length <= MAX_QUOTED) return [text || 'No step has started.'];
    return ['(Earlier lines are left out, for size.)', text.slice(text.indexOf('\n', text.length - MAX_QUOTED) + 1)];
  },
});

export const artifacts = tool({
  name: 'artifacts',
  description: "Lists a run's artifacts, such as plans and reviews, or reads one.",
  annotations: READS,
  input: {
    run_id,
    read: optionalText('The one to read: its path, the end of its path, or its name without the extension.'),
    offset,
  },
  async run({ read, offset: from, ...args }, { session }) {
    const id = await selectRun(session, args.run_id, ANY_RUN);
    if (read === undefined) {
      const list = (await listArtifacts(session, id)).map(({ path, bytes }) => `${path}  ${bytes} bytes`).join('\n');
      return list ? [`The artifacts of run ${id}:`, page(list.slice(from), from)] : [`Run ${id} has no artifacts.`];
    }
    const { path, bytes, text, isCut } = await readArtifact(session, id, await findArtifact(session, id, read));
    const heading = `${named(path)}, ${bytes} bytes`;
    if (text.includes('\0')) return [`${heading}, is not text.`];
    return [
      `${heading}${isCut ? ', of which only the first MiB can be read here' : ''}:`,
      page(text.slice(from), from),
    ];
  },
});

async function* textOf(changes: Change[], format: 'patch' | 'stat') {
  for (const change of changes) {
    if (change.step) yield `# ${change.step}\n`;
    const decoder = new TextDecoder();
    for await (const chunk of change.show(format)) yield decoder.decode(chunk, { stream: true });
  }
}

export const diff = tool({
  name: 'diff',
  description: 'Shows what a run has changed in the files, or what the steps of one stage did.',
  annotations: READS,
  input: { run_id, stage, stat: z.boolean().optional().describe('Only the files, and how much each changed.'), offset },
  async run(args, { session }) {
    const id = await selectRun(session, args.run_id, ANY_RUN);
    let [text, toSkip] = ['', args.offset];
    for await (const part of textOf(await changesOf(session, id, args.stage), args.stat ? 'stat' : 'patch')) {
      text += part.slice(toSkip);
      toSkip = Math.max(0, toSkip - part.length);
      if (text.length > MAX_QUOTED) break;
    }
    return text || args.offset > 0 ? page(text, args.offset) : ['No changes.'];
  },
});
