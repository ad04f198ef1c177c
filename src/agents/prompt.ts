import type { JsonSchema } from '../program/specs.ts';

/** What an agent must hand back. */
export interface Deliverables {
  /** A file that it writes. */
  output?: string;
  /** Whether the engine saves its final message to `output`, since the agent cannot write. */
  savedForIt: boolean;
  /** Whether `output` may stay as an earlier round wrote it. */
  mayStand?: boolean;
  outputs?: { path: string; keys: Record<string, string> };
  verdicts?: Record<string, string>;
  verdictInOutput?: boolean;
  /** The result's schema, when the model is given only a looser one. */
  fullSchema?: JsonSchema;
}

export interface Briefing {
  task: string;
  inputs: string[];
  scope?: string[];
  protect?: string[];
  /** Each is also in a file at `path`, in full. */
  notes: { stage: string; outcome: string; text: string; path: string; fromPerson: boolean }[];
  /** What people have said with `steer`. */
  guidance?: string[];
  round: number;
  maxRounds?: number;
  preface?: string;
  sections?: { heading: string; text: string; path?: string }[];
}

const MAX_REPEATED_TASK = 2000;
const TASK_EXCERPT = 4000;
const LEADING = ['Plan', 'Contract', 'Ground Truth'];
const MAX_INLINE_NOTE = 24_000;

const list = (lines: string[]) => lines.map((line) => `- ${line}`).join('\n');
const section = (heading: string, ...paragraphs: (string | false | undefined)[]) =>
  [heading, ...paragraphs].filter(Boolean).join('\n\n');

/** So that a heading or a verdict line in it is not taken for ours, or echoed as the agent's own. */
const quoted = (text: string) => text.trim().replace(/^/gm, '> ');

/** The headings are a contract: users' agent files refer to them. */
export function buildPrompt(briefing: Briefing, deliverables: Deliverables): string {
  const { inputs, scope, protect = [], notes, round, maxRounds, sections = [], guidance = [] } = briefing;
  const task = [briefing.preface, briefing.task].filter(Boolean).join('\n\n');
  const extra = (isLeading: boolean) =>
    sections
      .filter(({ heading }) => LEADING.includes(heading) === isLeading)
      .map(({ heading, text, path }) => section(`## ${heading}`, path ? `${text}: ${path}` : text));
  const findings = notes.filter((note) => !note.fromPerson);
  const feedback = notes.filter((note) => note.fromPerson);
  const { output, verdict, result, outputs } = deliverableSections(deliverables);
  const middle = [
    ...extra(true),
    inputs.length > 0 && section('## Inputs', list(inputs)),
    output,
    (scope || protect.length > 0) &&
      section(
        '## Scope',
        scope && (scope.length > 0 ? `Change only these files:\n\n${list(scope)}` : 'Change no file.'),
        protect.length > 0 && `Leave these as they are:\n\n${list(protect)}`,
      ),
    findings.length > 0 && section('## Previous Evaluation', ...findings.map(describeNote)),
    feedback.length > 0 && section('## Gate Feedback', ...feedback.map(describeNote)),
    guidance.length > 0 &&
      section(
        '## Guidance',
        'A person gave this while the run was under way. Follow it where it bears on your task. A later point outranks an earlier one.',
        ...guidance.map(quoted),
      ),
    ...extra(false),
    (round > 1 || maxRounds) &&
      section(
        '## Iteration',
        `This is round ${round}${maxRounds ? ` of ${maxRounds} at most` : ''}.`,
        round > 1 && 'The files hold the work of the earlier rounds.',
      ),
    verdict,
    result,
    outputs,
  ].filter(Boolean);
  const isBuried = middle.length > 0 && task.length <= MAX_REPEATED_TASK;
  return [section('# Task', task), ...middle, isBuried && section('# Reminder: Your Task', task)]
    .filter(Boolean)
    .join('\n\n');
}

function describeNote({ stage, outcome, text, path, fromPerson }: Briefing['notes'][number]) {
  const who = fromPerson
    ? `A person answered "${outcome}" at "${stage}"`
    : `The stage "${stage}" ended in "${outcome}"`;
  if (!text.trim()) return `${who}, and gave no reason.`;
  const inline = text.length <= MAX_INLINE_NOTE ? text : `[Only the end is shown.]\n${text.slice(-MAX_INLINE_NOTE)}`;
  return `${who}. Act on what follows, which is also in: ${path}\n\n${quoted(inline)}`;
}

function deliverableSections({ output, savedForIt, outputs, verdicts, verdictInOutput, fullSchema }: Deliverables) {
  return {
    output:
      output &&
      section(
        '## Output',
        savedForIt
          ? `Give your whole output as your final message. It will be saved for you to: ${output}`
          : `Write your output to: ${output}`,
      ),
    verdict:
      verdicts &&
      section(
        '## Evaluation Format',
        verdictInOutput && 'Give a table of the criteria, each with what you found and whether it is met.',
        `End your ${verdictInOutput ? 'output file' : 'final message'} with exactly one of these verdicts, on a line of its own, outside any list, quotation or code block:`,
        list(Object.values(verdicts)),
      ),
    result:
      fullSchema &&
      section('## Result', 'Your structured result must fit this JSON Schema:', JSON.stringify(fullSchema)),
    outputs:
      outputs &&
      section(
        '## Structured Outputs',
        `Write one JSON object to: ${outputs.path}`,
        'It must have each of these keys:',
        list(Object.entries(outputs.keys).map(([key, meaning]) => `\`${key}\`: ${meaning}`)),
      ),
  };
}

/** Asks once more for what a finished agent left out. */
export function buildReminder(problems: string[], deliverables: Deliverables): string {
  const { output, verdict, result, outputs } = deliverableSections(deliverables);
  return section(
    '# Not Finished',
    ...problems,
    'Put right only that. Do not repeat the work.',
    !deliverables.savedForIt && output,
    verdict,
    result,
    outputs,
  );
}

/** Stands in for a task that the model cannot take in at once. */
export const taskByFile = (task: string, path: string) =>
  section(
    `The task is too long to give here. Read it in parts, or search it, in: ${path}`,
    `It begins:\n\n${task.slice(0, TASK_EXCERPT)}`,
    `It ends:\n\n${task.slice(-TASK_EXCERPT)}`,
  );

export const GO_ON =
  'You were interrupted. Go on from where you stopped. If a tool call was cut short, check its effect before you repeat it.';

export const STARTED_BEFORE = section(
  '## Earlier Attempt',
  'An earlier attempt at this task was cut off, and the files may hold part of its work. Look before you change them.',
);
