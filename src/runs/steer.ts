import { UsageError } from '../program/errors.ts';
import { authorOf } from './answer.ts';
import type { Session } from './session.ts';
import { viewRun } from './view.ts';

/** It is repeated in every later prompt of the run. */
const MAX_CHARACTERS = 20_000;

/** Gives guidance to each agent step that starts from now on. An agent that is already working does not see it. */
export async function steerRun(session: Session, id: string, text: string) {
  if (text.trim() === '') throw new UsageError('The guidance is empty.');
  if (text.length > MAX_CHARACTERS)
    throw new UsageError(`Guidance can have ${MAX_CHARACTERS} characters at most. Put it in a file, and name that.`);
  const author = authorOf(session, id);
  const view = await viewRun(session, id);
  if (view.status === 'passed') throw new UsageError(`Run ${id} has passed, so no agent is left to steer.`);
  const store = session.store.run(id);
  await store.guide(text);
  await store.append({ type: 'steered', text: await store.put(text), ...author });
  await store.share();
  return view;
}
