import { join, parse } from 'node:path';
import { UsageError } from '../program/errors.ts';
import { listArtifacts } from './artifacts.ts';
import type { Session } from './session.ts';
import type { GateView } from './view.ts';

const MAX_LISTED = 8;
/** What an evaluated stage's work is judged by. */
const STAGE_PAPERS = ['contract.md', 'task-plan.md'];

/** The artifact that a path names, or the end of a path, or a file's name without its extension. */
export async function findArtifact(session: Session, id: string, name: string): Promise<string> {
  const paths = (await listArtifacts(session, id)).map(({ path }) => path);
  if (paths.includes(name)) return name;
  const fits = paths.filter((path) => path.endsWith(`/${name}`) || parse(path).name === name);
  if (fits.length <= 1) return fits[0] ?? name;
  const listed = fits.slice(0, MAX_LISTED).map((path) => JSON.stringify(path));
  throw new UsageError(`"${name}" fits ${fits.length} artifacts: ${listed.join(', ')}. Give more of the path.`);
}

/** The files that a gate points to and, inside an evaluated stage, that stage's contract and plan. */
export async function papersOf(session: Session, id: string, gate: GateView): Promise<string[]> {
  const [, owner] = /([^.:]+):/.exec(gate.stage) ?? [];
  if (owner === undefined) return gate.artifacts;
  const items = [...gate.id.matchAll(/\[(\d+)\]/g)].map(([, number]) => `item-${number}`);
  const paths = (await listArtifacts(session, id)).map(({ path }) => path);
  const papers = STAGE_PAPERS.flatMap((name) => {
    const fits = paths.filter((path) => `/${path}`.endsWith(join('/', owner, ...items, name)));
    // Two included pipelines may each have a stage of this name.
    return fits.length === 1 ? fits : [];
  });
  return [...gate.artifacts, ...papers];
}
