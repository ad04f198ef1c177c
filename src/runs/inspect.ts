import { join } from 'node:path';
import { boundOf, type Bound } from '../../workflows/interpreter/bound.ts';
import { compile, type Compiled } from '../pipeline/compile.ts';
import type { Digest } from '../program/program.ts';
import type { ItemsSpec } from '../program/specs.ts';
import { digestOf } from '../store/digest.ts';
import { homeDir } from '../store/home-dir.ts';
import { listItems } from '../templates/items.ts';
import { hostOf } from './host.ts';
import { toLaunch, type RunRequest } from './request.ts';

export type { Bound };

/** Stands for the id of a run that does not exist. */
export const NO_RUN = 'RUN';

/** Compiles a pipeline that is only looked at. With `unbound`, its variables need no values. With `imagined`, nothing is asked of the repository. */
export function compileOnly(request: RunRequest, { unbound, imagined }: { unbound: boolean; imagined?: boolean }) {
  const launch = toLaunch(request);
  const ownArtifactDir = join(homeDir(), 'runs', NO_RUN, 'artifacts');
  const host = imagined ? undefined : hostOf(launch.projectDir);
  return { launch, ...compile({ ...launch, ownArtifactDir, headless: request.headless, unbound, host }) };
}

/** What a program's digests stand for, held in memory. */
export function memoryStore({ values }: Pick<Compiled, 'values'>) {
  const kept = new Map<Digest, unknown>();
  function put(value: unknown): Digest {
    const digest = digestOf(JSON.stringify(value));
    kept.set(digest, value);
    return digest;
  }
  values.forEach(put);
  return { put, get: <T>(digest: Digest) => kept.get(digest) as T };
}

export type MemoryStore = ReturnType<typeof memoryStore>;

export const dispatchBound = (compiled: Compiled, store = memoryStore(compiled)): Bound =>
  boundOf(compiled.program, ({ items }) => {
    const spec = store.get<ItemsSpec>(items.spec);
    const plan = spec.list && listItems(spec, {});
    return plan && 'items' in plan ? plan.items : undefined;
  });
