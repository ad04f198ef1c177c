import { endStatus, initialState, transition, wantedCalls } from '../../workflows/interpreter/run.ts';
import { summarise } from '../../workflows/interpreter/summarise.ts';

const MAX_STEPS = 20_000;

export const begin = (program, headless = false) =>
  initialState(program, { id: 'run', program: 'digest', headless, workspace: { queue: 'queue' } });

/** `reply` is an outcome, or the fields of a report. */
export function report(program, state, call, reply) {
  const fields = typeof reply === 'string' ? { outcome: reply } : reply;
  const whole = {
    run: 'run',
    step: call.id,
    attempt: call.attempt,
    kind: fields.cause ? 'fault' : 'outcome',
    data: `data of ${call.id}`,
    ...fields,
  };
  // Through JSON, as the state goes through Temporal.
  return JSON.parse(JSON.stringify(transition(program, state, { type: 'report', report: whole, at: 0 })));
}

/**
 * Runs the interpreter until it ends, or `respond` leaves every live step unanswered.
 * `respond` is a function of the call, or a map from a step's id or its stage to its reply.
 * `order` sorts the steps that are live at once, and `steps` is the most to take.
 */
export function simulate(program, respond = {}, state = begin(program), { order = () => 0, steps = Infinity } = {}) {
  const fallback = ({ node, reason }) =>
    node.kind !== 'gate' ? 'pass' : reason || node.headless === 'abort' ? undefined : 'approve';
  const byMap = (call) =>
    call.id in respond ? respond[call.id] : call.reason ? undefined : (respond[call.stage] ?? fallback(call));
  const answer = typeof respond === 'function' ? respond : byMap;
  const calls = [];
  while (!endStatus(state) && calls.length < steps) {
    if (calls.length > MAX_STEPS) throw new Error('The run does not end');
    let reply;
    const call = wantedCalls(program, state)
      .sort(order)
      .find((each) => (reply = each.automatic ?? answer(each)));
    if (!call) break;
    calls.push(call);
    state = report(program, state, call, reply);
  }
  const open = endStatus(state) ? [] : wantedCalls(program, state);
  return {
    state,
    calls,
    open,
    path: calls.map(({ id }) => id),
    status: endStatus(state),
    ...pick(summarise(program, state, { closed: true })),
  };
}

const pick = ({ stages, waivers, reason }) => ({ stages, waivers, reason });
