import { join, resolve } from 'node:path';
import type { StepCall } from '../src/program/messages.ts';
import type { Manifest } from '../src/program/record.ts';
import type { AgentSpec, RunContext, RuntimeName, Spec } from '../src/program/specs.ts';
import type { Environment } from '../src/store/environments.ts';
import type { RunStore } from '../src/store/store.ts';
import { placeValues, render, type Values } from '../src/templates/render.ts';
import { settleSpec } from '../src/templates/settle.ts';
import { runValues } from '../src/templates/step-values.ts';
import { reflogMark } from '../src/workspace/boundary.ts';
import { withoutRepository } from '../src/workspace/git.ts';
import { laneOf } from '../src/workspace/lanes.ts';
import { openWorkspace, type Workspace } from '../src/workspace/workspace.ts';
import type { Dependencies } from './dependencies.ts';

/** A step's call, with all that its digests stand for. */
export interface StepContext<S extends Spec = Spec> {
  call: StepCall;
  spec: S;
  store: RunStore;
  manifest: Manifest;
  context: RunContext;
  values: Values;
  env: Environment;
  engineEnv: Environment;
  /** Where it works. */
  cwd: string;
  /** Its own folder in the store. */
  dir: string;
  /** The file for its declared `outputs`. */
  outputsFile: string;
  /** Absent when the run takes no snapshots. */
  workspace?: Workspace;
  /** The same, unless the step works in an item's own worktree. */
  runWorkspace?: Workspace;
}

/** Thrown when a resume has replaced the execution that made the call. */
export class SupersededError extends Error {}

export async function loadStep<S extends Spec>(dependencies: Dependencies, call: StepCall): Promise<StepContext<S>> {
  const store = dependencies.store.run(call.run);
  const [spec, context, manifest, claim] = await Promise.all([
    store.get<S>(call.node.spec),
    store.get<RunContext>(call.context),
    store.manifest(),
    store.currentEpoch(),
  ]);
  const env = claim?.epoch === call.epoch ? await dependencies.environments.read(claim.ticket) : undefined;
  if (!env) throw new SupersededError('The environment that the run was started with is gone.');
  const { repository } = manifest.site;
  const main = repository && { run: call.run, repository, privateDir: store.workspaceDir() };
  const address = main && call.lane ? laneOf(main, call.lane) : main;
  const cwd = address && call.lane ? join(address.repository.root, address.repository.prefix) : manifest.site.dir;
  const values = {
    var: context.variables,
    place: placeValues({ ...manifest, projectDir: cwd }),
    ...(await runValues(store.get, call)),
  };
  return {
    call,
    spec: settleSpec(spec, values),
    store,
    manifest,
    context,
    values,
    env,
    engineEnv: dependencies.engineEnv,
    cwd,
    dir: store.stepDir(call.id),
    outputsFile: resolve(cwd, render(('outputsFile' in spec && spec.outputsFile) || [], values)),
    workspace: address && openWorkspace(address, env),
    runWorkspace: main && openWorkspace(main, env),
  };
}

export const playerOf = ({ runtime }: AgentSpec, { scenario }: RunContext): RuntimeName =>
  scenario ? 'scripted' : runtime;

/** The variables that tell a command or an agent where it is. */
export const stepEnvironment = ({ call, manifest, env, cwd }: StepContext): Environment => ({
  ...withoutRepository(env),
  ...(manifest.site.kind === 'in_place' &&
    manifest.site.repository?.start && { GIT_REFLOG_ACTION: reflogMark(call.run) }),
  PWD: cwd,
  GATEWALK_RUN: call.run,
  GATEWALK_STEP: call.id,
  GATEWALK_CHECKOUT: manifest.projectDir,
  GATEWALK_ARTIFACT_DIR: manifest.artifactDir,
});
