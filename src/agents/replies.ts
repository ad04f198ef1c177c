import { isRecord } from '../program/own.ts';
import type { AgentSpec, StepData } from '../program/specs.ts';
import { shortDigestOf } from '../store/digest.ts';
import { toText, valueAt } from '../templates/render.ts';
import { readOutputs } from './outputs.ts';
import type { Deliverables } from './prompt.ts';
import { outcomesOf, pointerPath } from './schema-shape.ts';
import { normaliseLine, proseLines, readVerdict } from './verdict.ts';

const MAX_FINDINGS = 50;

/** What an agent said as it ended. */
export interface Reply {
  message: string;
  result?: unknown;
  toolCalls: number;
  deniedCalls: number;
}

/** The files that a step must write. */
export interface StepFiles {
  isWritten(path: string): Promise<boolean>;
  hasContent(path: string): Promise<boolean>;
  read(path: string): string;
  save(path: string, text: string): Promise<void>;
  digest(path: string): Promise<string | undefined>;
}

export interface Accepted {
  outcome: string;
  data: StepData;
  signature: string;
  findings: string[];
}

/**
 * Turns an agent's replies (its own, then any to a reminder) into an outcome, or says what they lack.
 * Nothing is taken on trust: files must have been written by this step, and results must fit their schema.
 */
export async function judgeReplies(
  { spec, outputsFile }: { spec: AgentSpec; outputsFile: string },
  replies: Reply[],
  { output, savedForIt, mayStand, verdictInOutput }: Deliverables,
  files: StepFiles,
): Promise<Accepted | { problems: string[]; isFinal?: boolean }> {
  const result = replies.findLast((reply) => reply.result !== undefined)?.result;
  const isWritten = output !== undefined && !savedForIt && (await files.isWritten(output));
  const evaluation = verdictInOutput ? (isWritten ? files.read(output) : '') : undefined;
  const decision = spec.verdicts
    ? byVerdict(
        spec.verdicts,
        evaluation === undefined ? replies : [{ message: evaluation }],
        verdictInOutput ? 'output file' : 'final message',
      )
    : await byResult(spec, result);
  const declared = await readOutputs(outputsFile, Object.keys(spec.outputs), files);
  const summary = summaryOf(spec, replies, result);
  const unread = !spec.verdicts && !spec.schema && unreadVerdict(summary);
  if (unread) return { problems: [unread], isFinal: true };
  const mustWrite = output !== undefined && !savedForIt;
  const stands =
    mustWrite &&
    mayStand &&
    replies.some(({ toolCalls, deniedCalls }) => toolCalls > deniedCalls) &&
    (await files.hasContent(output));
  const hasEvidence = spec.verdicts || spec.schema || mustWrite || Object.keys(spec.outputs).length > 0;
  const problems = [
    decision.problem,
    declared.problem,
    mustWrite && !isWritten && !stands && `The output file ${output} was not written by this step, or is empty.`,
    output && savedForIt && !summary && 'The final message, which is the output, is empty.',
    !hasEvidence && idleness(replies),
  ].filter((problem) => typeof problem === 'string' && problem !== '') as string[];
  if (problems.length > 0 || decision.outcome === undefined) return { problems };

  if (output && savedForIt) await files.save(output, `${summary}\n`);
  const pointed = Object.entries(spec.pointers).map(([name, pointer]) => [name, valueAt(result, pointerPath(pointer))]);
  const outputs = { ...(isRecord(result) && result), ...Object.fromEntries(pointed), ...declared.outputs };
  const feedback = evaluation ?? (mustWrite ? `${summary}\n\nIts output is in: ${output}` : summary);
  return {
    outcome: decision.outcome,
    data: { summary, feedback, file: spec.verdictInOutput ? output : undefined, outputs },
    // What a writer says about its work is not work. What a read-only agent says is all of it.
    signature: shortDigestOf([
      decision.outcome,
      outputs,
      spec.readOnly && summary,
      mustWrite && (await files.digest(output)),
    ]),
    findings: findingsIn(result, evaluation ?? summary),
  };
}

/** A reviewer in a stage whose `verdicts` were forgotten must not pass the work that it has just failed. */
function unreadVerdict(message: string) {
  const line = proseLines(message).prose.find((each) =>
    /^verdict: (?:fail|reject|block|revise|needs|request)/.test(normaliseLine(each)),
  );
  return (
    line && `The agent said "${line.trim().slice(0, 200)}", but the stage has no "verdicts" to read that by. Add them.`
  );
}

type Decision = { outcome?: string; problem?: string };

/** The latest reply that says anything about a verdict decides. */
function byVerdict(verdicts: Record<string, string>, replies: { message: string }[], place: string): Decision {
  const verdict = replies
    .map(({ message }) => readVerdict(message, verdicts))
    .findLast((each) => 'outcome' in each || each.problem === 'conflicting');
  if (verdict && 'outcome' in verdict) return verdict;
  return { problem: `The ${place} has ${verdict ? 'verdicts that disagree' : 'no verdict line'}.` };
}

async function byResult({ schema }: AgentSpec, result: unknown): Promise<Decision> {
  if (!schema) return { outcome: 'pass' };
  if (result === undefined) return { problem: 'No structured result was given.' };
  const { validatorFor } = await import('./result-schema.ts');
  const misfit = validatorFor(schema)(result);
  if (misfit) return { problem: `The structured result does not fit its schema: ${misfit}.` };
  const outcomes = outcomesOf(schema);
  const outcome = outcomes ? outcomes.find((each) => each === valueAt(result, ['outcome'])) : 'pass';
  return outcome === undefined
    ? { problem: `The structured result needs an "outcome": ${outcomes?.join(', ')}.` }
    : { outcome };
}

function summaryOf({ schema }: AgentSpec, replies: Reply[], result: unknown) {
  if (schema) return toText(result);
  return replies
    .map(({ message }) => message.trim())
    .filter(Boolean)
    .join('\n\n');
}

/** `claude` ends in success in both of these cases. */
function idleness(replies: Reply[]) {
  const calls = replies.reduce((sum, reply) => sum + reply.toolCalls, 0);
  const denied = replies.reduce((sum, reply) => sum + reply.deniedCalls, 0);
  if (calls > 0) return denied >= calls && 'Every tool call was denied, so nothing was done.';
  return replies.every(({ message }) => !message.trim()) && 'The reply was empty, and no tool was used.';
}

/** The result's `findings` or `issues`, or else the list items of the message. */
function findingsIn(result: unknown, message: string): string[] {
  const listed = valueAt(result, ['findings']) ?? valueAt(result, ['issues']);
  const findings = Array.isArray(listed)
    ? listed.map(toText)
    : proseLines(message).prose.flatMap((line) => /^(?:[-*+]|\d+[.)]) +(.+)/.exec(line)?.[1] ?? []);
  // Line numbers move as the code around a finding changes.
  const digests = findings.map((finding) => shortDigestOf(normaliseLine(finding).replace(/\d+/g, '')));
  return [...new Set(digests)].slice(0, MAX_FINDINGS);
}
