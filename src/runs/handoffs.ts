import type { StepData } from '../program/specs.ts';
import type { Session } from './session.ts';
import { openTimeline } from './timeline.ts';

/** The runs that a run's handoffs have started. Of the engine's own actions, only a handoff has the output `run`. */
export async function handedOffTo(session: Session, id: string): Promise<string[]> {
  const steps = await openTimeline(session, id)();
  const said = steps.flatMap(({ kind, data }) =>
    kind === 'action' && data ? session.store.run(id).get<StepData>(data) : [],
  );
  return (await Promise.all(said)).flatMap(({ outputs: { run } }) => (typeof run === 'string' ? run : []));
}
