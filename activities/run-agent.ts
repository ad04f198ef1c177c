import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { buildPrompt, buildReminder, GO_ON, STARTED_BEFORE, type Deliverables } from '../src/agents/prompt.ts';
import { runtimes } from '../src/agents/runtimes/index.ts';
import type { AgentFailure, Transcript } from '../src/agents/runtimes/runtime.ts';
import type { Ending, StepCall } from '../src/program/messages.ts';
import type { AgentSpec } from '../src/program/specs.ts';
import { addSpend, NO_SPEND, type Spend } from '../src/program/state.ts';
import type { Launch } from '../src/shim/launcher.ts';
import { LAUNCH_FILES, type Exit, type Job } from '../src/shim/protocol.ts';
import { createOnce, once, readJson } from '../src/store/files.ts';
import { lineReader, parseLine } from '../src/store/line-reader.ts';
import { render } from '../src/templates/render.ts';
import { briefingOf, deliverablesOf, notesDir, type AgentStep } from './agent-brief.ts';
import { acceptReplies, type Reply } from './agent-reply.ts';
import type { Dependencies } from './dependencies.ts';
import { duration, fault, runProcessStep, type Attend, type StepEnd } from './process-step.ts';
import { stepEnvironment } from './step-context.ts';
import { watchFiles, type WatchedFiles } from './step-files.ts';

const CONVERSATION_FILE = 'conversation.json';

interface Conversation {
  id: string;
  /** What has been counted of its cost. */
  usd: number;
}

/** Where a step stands between two of its agent's processes. */
interface Thread {
  conversation?: Conversation;
  /** Whether the conversation is known to hold this step's prompt. */
  briefed: boolean;
  /** Whether an earlier process may have changed files. */
  touched: boolean;
  /** Set once the model has refused the task as too long. */
  taskByFile?: boolean;
  replies: Reply[];
  /** What the replies so far lack. */
  problems?: string[];
  elapsedMs: number;
}

/** What one process came to. Without an ending, the next one follows at once. */
interface Turn {
  thread: Thread;
  spend: Spend;
  ending?: Ending;
  tree?: string;
}

export const runAgent = (dependencies: Dependencies, call: StepCall) =>
  runProcessStep<AgentSpec>(dependencies, call, {
    label: ({ spec, context }) =>
      `${spec.agent} (${context.runtime === 'claude' ? (spec.model ?? 'claude') : context.runtime})`,
    run,
  });

/** Every attempt walks the step's launches from the first, so it never starts what an earlier one has done. */
async function run(step: AgentStep, attend: Attend): Promise<StepEnd> {
  const { call, store } = step;
  const deliverables = deliverablesOf(step);
  const files = await watchFiles(step.dir, [deliverables.output ?? [], deliverables.outputs?.path ?? []].flat());
  const conversation = call.continues
    ? await readJson<Conversation>(join(store.stepDir(call.continues), CONVERSATION_FILE))
    : undefined;
  let thread: Thread = { conversation, briefed: false, touched: false, replies: [], elapsedMs: 0 };
  let spend = NO_SPEND;
  for (let number = 1; ; number++) {
    const before = thread;
    const launch = await attend(number, (dir) => makeJob(step, before, deliverables, dir));
    if (!launch) return { ending: await fault(store, 'interrupted', 'The agent was stopped.'), spend };
    const turn = await once(join(launch.dir, 'end.json'), () => judge(step, before, launch, deliverables, files));
    const isOurs = launch.attempt >= call.attempt;
    if (isOurs) spend = addSpend(spend, turn.spend);
    if (turn.ending && (isOurs || turn.ending.kind === 'outcome'))
      return { ending: turn.ending, spend, tree: turn.tree };
    thread = turn.thread;
  }
}

async function makeJob(step: AgentStep, thread: Thread, deliverables: Deliverables, dir: string): Promise<Job> {
  const { spec, context, call, cwd, manifest } = step;
  const briefing = await briefingOf(step, thread.taskByFile ?? false);
  const whole = () => [buildPrompt(briefing, deliverables), ...(thread.touched ? [STARTED_BEFORE] : [])].join('\n\n');
  const next = () => (thread.problems ? buildReminder(thread.problems, deliverables) : GO_ON);
  const prompt = thread.conversation && thread.briefed ? next() : whole();
  await writeFile(join(dir, 'prompt.md'), prompt);
  const job = await runtimes[context.runtime].job({
    spec,
    context,
    stage: call.stage,
    round: call.round,
    role: render(spec.role, step.values),
    prompt,
    conversation: thread.conversation?.id,
    writable: {
      output: deliverables.savedForIt ? undefined : deliverables.output,
      outputs: deliverables.outputs?.path,
    },
    readable: [manifest.artifactDir, notesDir(step), ...briefing.inputs.map((input) => resolve(cwd, input))],
    env: stepEnvironment(step),
    dir,
  });
  return { ...job, cwd, timeouts: { ...spec.timeouts, totalMs: spec.timeouts.totalMs - thread.elapsedMs } };
}

async function judge(
  step: AgentStep,
  before: Thread,
  launch: Launch,
  deliverables: Deliverables,
  files: WatchedFiles,
): Promise<Turn> {
  const { store, context, call } = step;
  const transcript = await runtimes[context.runtime].read(eventsOf(launch));
  const { conversation, spend } = account(before.conversation, transcript);
  const thread: Thread = {
    ...before,
    conversation,
    // A transcript is saved with a lag. Lost from a continued conversation, the prompt would go unnoticed.
    briefed: before.briefed || (transcript.replied && !call.continues),
    touched: before.touched || transcript.toolCalls > 0,
    elapsedMs: before.elapsedMs + launch.exit.elapsedMs,
  };
  const end = transcript.end?.kind === 'done' ? transcript.end : failureOf(step.spec, launch.exit, transcript.end);
  if (end.kind === 'failure') {
    // Only a resume goes on after an `unusable` end, and it gets the full time again.
    const kept = { ...thread, elapsedMs: end.cause === 'unusable' ? 0 : thread.elapsedMs };
    const afresh = { ...kept, conversation: undefined, briefed: false, replies: [], problems: undefined };
    if (end.conversationLost && end.cause === 'interrupted' && before.conversation) return { thread: afresh, spend };
    if (end.tooLong && !before.taskByFile && !thread.touched) return { thread: { ...afresh, taskByFile: true }, spend };
    const ending = await fault(store, end.cause, end.message, end.until);
    return { thread: end.conversationLost ? afresh : kept, spend, ending, tree: await step.tree() };
  }

  const replies = [...before.replies, { ...end, toolCalls: transcript.toolCalls, deniedCalls: transcript.deniedCalls }];
  const accepted = await acceptReplies(step, replies, deliverables, files);
  if (accepted.kind === 'outcome') {
    const saved = conversation && createOnce(join(step.dir, CONVERSATION_FILE), JSON.stringify(conversation));
    const [tree] = await Promise.all([step.tree(), saved]);
    return { thread, spend, ending: accepted, tree };
  }
  const reminded = { ...thread, briefed: true, replies, problems: accepted.problems };
  if (!before.problems && conversation) return { thread: reminded, spend };
  const ending = await fault(store, 'unusable', accepted.problems.join('\n'));
  return { thread: { ...reminded, elapsedMs: 0 }, spend, ending, tree: await step.tree() };
}

async function* eventsOf({ dir }: Launch) {
  for await (const lines of lineReader(join(dir, LAUNCH_FILES.output))({ ended: true })) yield* lines.map(parseLine);
}

function account(before: Conversation | undefined, { conversation: id = before?.id, usage, replied }: Transcript) {
  const counted = before && before.id === id ? before.usd : 0;
  const usd = Math.max(0, (usage?.conversationUsd ?? 0) - counted);
  const tokens = { inputTokens: usage?.inputTokens ?? 0, outputTokens: usage?.outputTokens ?? 0 };
  return {
    conversation: id === undefined ? undefined : { id, usd: counted + usd },
    spend: { usd, ...tokens, unpriced: replied && !usage ? 1 : 0 },
  };
}

/** What the shim saw comes first: a stopped agent reports only that it was aborted. */
function failureOf({ timeouts }: AgentSpec, exit: Exit, reported: AgentFailure | undefined): AgentFailure {
  const failure = (cause: AgentFailure['cause'], message: string) => ({ kind: 'failure', cause, message }) as const;
  switch (exit.reason) {
    case 'timeout':
      return failure('unusable', `The agent was stopped at its timeout of ${duration(timeouts.totalMs)}.`);
    case 'too_much_output':
      return failure('unusable', 'The agent was stopped for printing too much.');
    case 'idle':
      return failure('unavailable', `The agent was silent for ${duration(timeouts.idleMs ?? 0)}.`);
    case 'not_started':
      return failure('blocked', `The agent could not start: ${exit.stderr}`);
    case 'stopped':
    case 'lost':
      return failure('interrupted', 'The agent was cut off.');
    case 'exited':
    case 'lingered':
      if (reported) return reported;
      // With no event at all it refused its arguments or its settings, and will do so again.
      if (exit.code === 1 && !exit.stdout.trim())
        return failure('blocked', exit.stderr.trim() || 'The agent exited at once.');
      return failure(
        'interrupted',
        `The agent ended early (${exit.signal ?? `exit ${exit.code}`}). ${exit.stderr.slice(-2000)}`.trim(),
      );
  }
}
