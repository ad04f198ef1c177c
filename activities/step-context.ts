import { join } from 'node:path';
import type { StepCall } from '../src/program/messages.ts';
import type { Manifest } from '../src/program/record.ts';
import type { RunContext, Spec, StepData } from '../src/program/specs.ts';
import type { Note, Result } from '../src/program/state.ts';
import type { Environment } from '../src/store/environments.ts';
import type { RunStore } from '../src/store/store.ts';
import { placeValues, type Values } from '../src/templates/render.ts';
import { reflogMark } from '../src/workspace/boundary.ts';
import { withoutRepository } from '../src/workspace/git.ts';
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
  /** Where it works. */
  cwd: string;
  /** Its own folder in the store. */
  dir: string;
  /** The file for its declared `outputs`. */
  outputsFile: string;
  /** Absent when the run takes no snapshots. */
  workspace?: Workspace;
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
  const { site, artifactDir } = manifest;
  const { dir: cwd, repository } = site;
  return {
    call,
    spec,
    store,
    manifest,
    context,
    values: {
      var: context.variables,
      place: placeValues({ ...manifest, projectDir: cwd }),
      ...(await runValues(store, call)),
    },
    env,
    cwd,
    dir: store.stepDir(call.id),
    outputsFile: join(artifactDir, call.stage, '.outputs.json'),
    workspace: repository && openWorkspace({ run: call.run, repository, privateDir: store.workspaceDir() }, env),
  };
}

async function runValues(store: RunStore, { run, round, scope }: StepCall) {
  async function stageValues({ outcome, status, data }: Result) {
    const { outputs, summary, feedback } = data ? await store.get<StepData>(data) : ({} as Partial<StepData>);
    return { summary, feedback, ...outputs, outcome, status };
  }
  const stages = Object.entries(scope.stages).map(async ([name, result]) => [name, await stageValues(result)] as const);
  const feedback = await Promise.all(scope.feedback.map((note) => readNote(store, note)));
  return {
    stages: Object.fromEntries(await Promise.all(stages)),
    run: {
      id: run,
      feedback: feedback.map(({ stage, text }) => `${stage}: ${text}`),
      waivers: scope.waivers.map(({ step }) => step),
    },
    iteration: round,
    item: scope.item && (await store.get(scope.item)),
  };
}

export async function readNote(store: RunStore, { step, outcome, data, fromPerson }: Note) {
  const { feedback } = await store.get<StepData>(data);
  return { stage: step.replace(/#\d+/g, ''), outcome, text: feedback, fromPerson };
}

/** The variables that tell a command or an agent where it is. */
export const stepEnvironment = ({ call, manifest, env, cwd }: StepContext): Environment => ({
  ...withoutRepository(env),
  ...(manifest.site.kind === 'in_place' &&
    manifest.site.repository?.start && { GIT_REFLOG_ACTION: reflogMark(call.run) }),
  PWD: cwd,
  GATEWALK_RUN: call.run,
  GATEWALK_STEP: call.id,
  GATEWALK_ARTIFACT_DIR: manifest.artifactDir,
});
