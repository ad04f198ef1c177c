import pLimit from 'p-limit';
import { initialState } from '../../workflows/interpreter/run.ts';
import { DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import { isInCmux, openDashboard } from '../notices/cmux.ts';
import { compile, type Compiled, type CompileOptions } from '../pipeline/compile.ts';
import { FLEET_QUEUE } from '../program/fleet.ts';
import { InvalidPipelineError, type Problem } from '../program/problem.ts';
import type { Digest } from '../program/program.ts';
import type { Site } from '../program/site.ts';
import { newRunId } from '../store/file-store.ts';
import type { RunStore } from '../store/store.ts';
import { execute, requireRuntime } from './execute.ts';
import { findExecution } from './executions.ts';
import { hostOf } from './host.ts';
import { toLaunch, type RunRequest } from './request.ts';
import type { Session } from './session.ts';
import { abandonSite, planSite } from './site.ts';

const WRITES_AT_ONCE = 50;

export function compileOrThrow(options: CompileOptions): Compiled & { warnings: Problem[] } {
  const { compiled, problems } = compile({ ...options, host: hostOf(options.projectDir) });
  if (!compiled) throw new InvalidPipelineError(problems);
  return { ...compiled, warnings: problems };
}

/** Puts a program and all its text into the store. */
export async function freeze(store: RunStore, { program, values }: Compiled): Promise<Digest> {
  const limit = pLimit(WRITES_AT_ONCE);
  await Promise.all(values.map((value) => limit(() => store.put(value))));
  return store.put(program);
}

/** Checks everything that can be checked, and only then starts the run. */
export async function startRun(session: Session, request: RunRequest): Promise<{ id: string; warnings: Problem[] }> {
  const id = request.id ?? newRunId();
  if (request.id && (await session.store.has(id))) {
    if ((await session.store.run(id).currentEpoch()) || (await findExecution(session, id))) return { id, warnings: [] };
    await session.store.run(id).discard();
  }
  if (session.env.GATEWALK_REMOTE && !session.fleet)
    session.notify('GATEWALK_REMOTE needs TEMPORAL_ADDRESS too, so this run stays on this machine.');
  const launch = toLaunch(request);
  if (request.projectDir === undefined && launch.projectDir !== process.cwd())
    session.notify(`The project is ${launch.projectDir}`);
  const headless = request.headless ?? false;
  const compiled = compileOrThrow({ ...launch, headless, ownArtifactDir: session.store.artifactDir(id) });
  const { program, context, project, artifactDir, warnings } = compiled;
  await requireRuntime(session, context, request.budgetUsd);

  const store = session.store.run(id);
  let site: Site | undefined;
  try {
    site = await planSite(session, id, launch.projectDir, compiled);
    for (const notice of compiled.notices) session.notify(notice);
    const [digest, launchDigest] = await Promise.all([freeze(store, compiled), store.put(launch)]);
    const inFleet =
      session.fleet &&
      (await (await import('./fleet-launch.ts')).placeInFleet(session, session.fleet, id, launch, compiled, site));
    const place = {
      pipeline: program.name,
      project,
      projectDir: launch.projectDir,
      artifactDir,
      site,
      ...inFleet?.place,
    };
    await session.store.create({
      version: 1,
      id,
      ...place,
      title: /\S.{0,199}/.exec(launch.variables.task ?? '')?.[0].trim(),
      runtime: context.scenario ? 'scripted' : Object.keys(context.needs.runtimes).join(', ') || DEFAULT_RUNTIME,
      sessionId: request.sessionId,
      createdAt: Date.now(),
      launch: launchDigest,
    });
    await store.share({ paths: inFleet?.paths });
    const pool = place.fleet?.pool;
    const workspace = pool ? { queue: FLEET_QUEUE, pool } : { queue: session.home.queue };
    const usd = request.budgetUsd ?? compiled.budgetUsd;
    const budget = usd === undefined ? undefined : { usd, allowance: usd, answers: 0 };
    await execute(session, program, initialState(program, { id, program: digest, headless, budget, workspace }));
  } catch (error) {
    if (!(await store.currentEpoch())) await Promise.all([store.discard(), site && abandonSite(session, site)]);
    throw error;
  }
  // Started by a program, the run has no terminal to show itself in.
  if (
    !headless &&
    !process.stdout.isTTY &&
    session.env.GATEWALK_NOTIFY !== 'off' &&
    isInCmux(context.notifications, session.env)
  )
    await openDashboard(id, session.home.dir, session.env).catch(() => {});
  return { id, warnings };
}
