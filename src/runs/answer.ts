import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { ANSWER_SIGNAL } from '../program/messages.ts';
import type { RecordEntry } from '../program/record.ts';
import { suggest } from '../templates/suggest.ts';
import { CONFIRM_MS, refuseOwnStep, signalRun } from './control.ts';
import type { Session } from './session.ts';
import { viewRun, waitForRun, type GateView, type RunView } from './view.ts';

/** Asking whether the answer was taken would slow the engine, just as it starts the next step. */
const HEAD_START_MS = 70;

export interface Answer {
  choice: string;
  feedback?: string;
  /** A gate's id, or its stage. Needed when several are open. */
  gate?: string;
}

/** Thrown when the gate took another answer, or closed without one. */
export class AnswerNotTakenError extends GatewalkError {}

/** Returns only if this very answer is the one that the gate took. */
export async function answerGate(
  session: Session,
  id: string,
  answer: Answer,
): Promise<{ gate: string; choice: string }> {
  const view = await viewRun(session, id);
  const gate = await chooseGate(session, view, answer.gate);
  const choice = [answer.choice, ...gate.choices].find(
    (each) => gate.choices.includes(each) && each.toLowerCase() === answer.choice.toLowerCase(),
  );
  if (choice === undefined) {
    throw new UsageError(
      `"${answer.choice}" is not a choice at ${gate.id}. Use: gatewalk answer ${id} ${gate.choices.join('|')}`,
    );
  }
  const ticket = await issueAnswer(session, id, { ...answer, gate: gate.id, choice });
  await signalRun(session, id, ANSWER_SIGNAL, { id: ticket });
  await sleep(HEAD_START_MS);
  const isClosed = ({ gates }: RunView) => !gates.some((each) => each.id === gate.id);
  const after = await waitForRun(session, id, isClosed, AbortSignal.timeout(CONFIRM_MS));
  if (!after)
    throw new GatewalkError('The answer is with Temporal, but no worker has acted on it. One will when it starts.');
  const taken = await lastAnswer(session, id, gate.id);
  if (taken?.ticket === ticket) return { gate: gate.id, choice };
  await session.store.run(id).revoke(ticket);
  throw notTaken(after, taken);
}

/** Writes an answer to the store, and gives the id that a signal must carry for it to count. */
export async function issueAnswer(
  session: Session,
  id: string,
  { gate, choice, feedback = '' }: Answer & { gate: string },
) {
  const store = session.store.run(id);
  const ticket = await store.issue({ kind: 'answer', gate, choice, feedback, ...authorOf(session, id) });
  await store.share();
  return ticket;
}

/** Who is deciding something for a run, and where. A step of that run may not. */
export function authorOf({ via }: Session, id: string) {
  refuseOwnStep(id);
  return { by: whoAmI(), via };
}

function whoAmI() {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

async function chooseGate(session: Session, view: RunView, named: string | undefined): Promise<GateView> {
  const ids = view.gates.map((gate) => gate.id);
  const gates = view.gates.filter((gate) => named === undefined || gate.id === named || gate.stage === named);
  if (gates[0] && gates.length === 1) return gates[0];
  if (gates.length > 1) throw new UsageError(`Several gates are open. Choose one with --gate: ${ids.join(', ')}`);
  const taken = await lastAnswer(session, view.id, named);
  if (named !== undefined && !taken && ids.length > 0)
    throw new UsageError(`No open gate is called "${named}".${suggest(named, ids)}`);
  throw notTaken(view, taken);
}

async function lastAnswer(session: Session, id: string, gate: string | undefined) {
  await session.store.run(id).refresh();
  const isIt = (entry: RecordEntry) => entry.type === 'gate_answered' && (gate === undefined || entry.step === gate);
  return (await session.store.run(id).recordSince(isIt)).filter((entry) => entry.type === 'gate_answered').find(isIt);
}

function notTaken({ id, status }: RunView, taken: { step: string; choice: string; by: string } | undefined) {
  const other = taken ? ` ${taken.step} was already answered "${taken.choice}" by ${taken.by}.` : ' No gate is open.';
  const next = status === 'paused' ? ` Go on with: gatewalk resume ${id}` : '';
  return new AnswerNotTakenError(`Your answer was not taken.${other} Run ${id} is ${status}.${next}`);
}
