import { join } from 'node:path';
import type { Deliverables } from '../src/agents/prompt.ts';
import { DEFAULT_RUNTIME, runtimeNamed } from '../src/agents/runtimes/index.ts';
import type { AgentFailure } from '../src/agents/runtimes/runtime.ts';
import { advances, CHECKS_FAILED } from '../src/program/program.ts';
import type { Standing, StepEnd } from '../src/program/record.ts';
import type { AgentSpec } from '../src/program/specs.ts';
import { addSpend, NO_SPEND, type Spend } from '../src/program/state.ts';
import type { Launch } from '../src/shim/launcher.ts';
import { LAUNCH_FILES } from '../src/shim/protocol.ts';
import { createOnce, once, readJson } from '../src/store/files.ts';
import { lineReader, parseLine } from '../src/store/line-reader.ts';
import { deliverablesOf, type AgentStep } from './agent-brief.ts';
import { agentJob, guardsOf } from './agent-job.ts';
import { acceptReplies } from './agent-reply.ts';
import { account, endOf, withoutConversation, type Conversation, type Thread } from './agent-thread.ts';
import { fault, type Work } from './process-step.ts';
import { playerOf } from './step-context.ts';
import { watchFiles, type WatchedFiles } from './step-files.ts';
import { applyScope, settle, standingOf, voidIfChanged, type Draft } from './tree-rules.ts';

const CONVERSATION_FILE = 'conversation.json';

/** What one process came to. Without an end, the next one follows at once. */
interface Turn {
  thread: Thread;
  spend: Spend;
  end?: StepEnd;
}

export const agentWork: Work<AgentSpec> = {
  label({ spec, context }) {
    const [runtime, model] = [playerOf(spec, context), !context.scenario && spec.model];
    return `${spec.agent} (${model && runtime !== DEFAULT_RUNTIME ? `${runtime}, ${model}` : model || runtime})`;
  },

  /** Every attempt walks the step's launches from the first, so it never starts what an earlier one has done. */
  async run(step, attend) {
    const { call, store } = step;
    const deliverables = deliverablesOf(step);
    const files = await watchFiles(step.dir, [deliverables.output ?? [], deliverables.outputs?.path ?? []].flat());
    const conversation = call.continues
      ? await readJson<Conversation>(join(store.stepDir(call.continues), CONVERSATION_FILE))
      : undefined;
    let thread: Thread = { conversation, briefed: false, replies: [], elapsedMs: 0 };
    let spend = NO_SPEND;
    for (let number = 1; ; number++) {
      const before = thread;
      const standing = (dir: string) => once(join(dir, 'start.json'), () => standingOf(step));
      const launch = await attend(
        number,
        async (dir) => (await Promise.all([agentJob(step, before, deliverables, spend.usd, dir), standing(dir)]))[0],
      );
      if (!launch) return { ending: await fault(store, 'interrupted', 'The agent was stopped.'), spend };
      const turn = await once(join(launch.dir, 'end.json'), async () =>
        judge(step, before, { ...launch, start: await standing(launch.dir) }, deliverables, files),
      );
      const isOurs = launch.attempt >= call.attempt;
      if (isOurs) spend = addSpend(spend, turn.spend);
      if (turn.end && (isOurs || turn.end.ending.kind === 'outcome')) return { ...turn.end, spend };
      thread = turn.thread;
    }
  },
};

async function judge(
  step: AgentStep,
  before: Thread,
  launch: Launch & { start: Standing },
  deliverables: Deliverables,
  files: WatchedFiles,
): Promise<Turn> {
  const { store, context, call, spec } = step;
  const start = before.touched ?? launch.start;
  const ended = { schema: spec.schema, stderr: launch.exit.stderr, timeZone: step.env.TZ };
  // Commits are undone back to this process's own start: a person may have made one during a pause.
  const [transcript, after] = await Promise.all([
    runtimeNamed(playerOf(spec, context)).read(eventsOf(launch), ended),
    settle(step, launch.start),
  ]);
  const settled = { ...after, before: start };
  const { conversation, spend } = account(before.conversation, transcript);
  const thread: Thread = {
    ...before,
    conversation,
    // A transcript is saved with a lag. Lost from a continued conversation, the prompt would go unnoticed.
    briefed: before.briefed || (transcript.replied && !call.continues),
    touched: before.touched ?? (transcript.toolCalls > 0 || after.tree !== start.tree ? start : undefined),
    elapsedMs: before.elapsedMs + launch.exit.elapsedMs,
  };
  const voided = await voidIfChanged(step, settled);
  if (voided)
    return {
      thread: { ...withoutConversation(thread), touched: undefined, elapsedMs: 0 },
      spend,
      end: { ...settled, ending: voided },
    };

  const end = endOf(spec, launch.exit, transcript.end, guardsOf(step).beforeFinish.length > 0);
  if (end.kind === 'failure') {
    const { next, isOver } = afterFailure(before, thread, end);
    return {
      thread: next,
      spend,
      end: isOver ? { ...settled, ending: await fault(store, end.cause, end.message, end.until) } : undefined,
    };
  }

  const replies = [...before.replies, { ...end, toolCalls: transcript.toolCalls, deniedCalls: transcript.deniedCalls }];
  const accepted = await acceptReplies(step, replies, deliverables, files);
  if ('problems' in accepted) {
    const reminded = { ...thread, briefed: true, replies, problems: accepted.problems };
    if (!before.problems && !accepted.isFinal && conversation) return { thread: reminded, spend };
    return {
      thread: { ...reminded, elapsedMs: 0 },
      spend,
      end: { ...settled, ending: await fault(store, 'unusable', accepted.problems.join('\n')) },
    };
  }
  if (conversation) await createOnce(join(step.dir, CONVERSATION_FILE), JSON.stringify(conversation));
  const ending = await applyScope(
    step,
    settled,
    withFinish(accepted, launch.exit.finish?.failure),
    deliverables.output,
  );
  // The engine has just saved a read-only agent's output, perhaps inside the tree.
  const tree = deliverables.output && deliverables.savedForIt ? await step.workspace?.snapshot() : settled.tree;
  return { thread, spend, end: { ...settled, tree, ending } };
}

/** Some failures are met at once with a new process. For the others the attempt is over. */
function afterFailure(before: Thread, thread: Thread, { cause, conversationLost, tooLong }: AgentFailure) {
  // Only a resume goes on after an `unusable` end, and it gets the full time again.
  const kept = { ...thread, elapsedMs: cause === 'unusable' ? 0 : thread.elapsedMs };
  const next = conversationLost ? withoutConversation(kept) : kept;
  if (tooLong && !before.taskByFile && !thread.touched) return { next: { ...next, taskByFile: true }, isOver: false };
  return { next, isOver: !(conversationLost && cause === 'interrupted' && before.conversation) };
}

/** An agent that says it is blocked is believed. One that says it is done is not, while a check fails. */
function withFinish(draft: Draft, failure: string | undefined): Draft {
  if (!failure || !advances(draft.outcome)) return draft;
  return { ...draft, outcome: CHECKS_FAILED, data: { ...draft.data, feedback: failure } };
}

async function* eventsOf({ dir }: Launch) {
  for await (const lines of lineReader(join(dir, LAUNCH_FILES.output))({ ended: true })) yield* lines.map(parseLine);
}
