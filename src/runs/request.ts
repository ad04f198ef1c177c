import { readdirSync, statSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { CLI_NAMES, notARuntime } from '../agents/runtimes/index.ts';
import type { Launch } from '../pipeline/compile.ts';
import { UsageError } from '../program/errors.ts';
import type { WorkspaceKind } from '../program/site.ts';
import { libraryPath } from '../store/package.ts';
import { isFile } from '../store/read-text.ts';
import { suggest } from '../templates/suggest.ts';
import { readGiven } from './given-file.ts';
import { findProject } from './project.ts';

/** A run as a user asks for it. Relative paths start from the working directory. */
export interface RunRequest {
  /** A pipeline's name, or its file. */
  pipeline: string;
  projectDir?: string;
  project?: string;
  artifactDir?: string;
  variables?: Record<string, string>;
  /** Variables whose values are in these files. */
  variableFiles?: Record<string, string>;
  /** A file, whose whole path becomes the variable `plan`. Its title stands in for a task. */
  plan?: string;
  scenario?: string;
  /** For the agents whose stage and file name none. */
  runtime?: string;
  workspace?: WorkspaceKind;
  queue?: string;
  headless?: boolean;
  budgetUsd?: number;
  /** The id to give the run. If one has it already, that run is the answer. */
  id?: string;
  /** The connected session that its notifications are for. */
  sessionId?: string;
}

export const isTestFile = (name: string) => /\.test\.ya?ml$/i.test(name);
/** Whether a pipeline is given by its file, and not by its name. */
export const isPath = (pipeline: string) => /\/|\.(?:ya?ml|json)$/i.test(pipeline);

export function pipelinesIn(folder: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names.filter((name) => /\.ya?ml$/i.test(name) && !isTestFile(name)).map((name) => join(folder, name));
}

function findPipeline(name: string, projectDir: string) {
  if (isPath(name)) {
    if (!isFile(name)) throw new UsageError(`There is no pipeline file ${resolve(name)}`);
    return resolve(name);
  }
  const files = [join(projectDir, 'pipelines'), libraryPath('pipelines')].flatMap(pipelinesIn);
  const file = files.find((each) => parse(each).name === name);
  if (file) return file;
  const names = new Set(files.map((each) => parse(each).name));
  throw new UsageError(
    `There is no pipeline "${name}" in ${join(projectDir, 'pipelines')} or in the library.${suggest(name, names)}`,
  );
}

export function toLaunch(request: RunRequest): Launch {
  const projectDir = findProject(request.projectDir, { orTop: !isPath(request.pipeline) });
  const fromFiles = Object.entries(request.variableFiles ?? {}).map(([name, path]) => [name, readGiven(path)] as const);
  const variables = { ...request.variables, ...Object.fromEntries(fromFiles) };
  if (request.plan !== undefined) {
    const plan = [resolve(request.plan), resolve(projectDir, request.plan)].find(isFile);
    if (!plan)
      throw new UsageError(
        `There is no plan ${resolve(request.plan)}. To have one written: gatewalk run write-plan "the task"`,
      );
    variables.plan = plan;
    variables.task ??= /^#+ +(?:Plan: *|Tasks: *)?(\S.*)/m.exec(readGiven(plan))?.[1]?.trim() ?? parse(plan).name;
  }
  if (variables.task?.trim() === '') throw new UsageError('The task is empty.');
  const { runtime } = request;
  if (runtime !== undefined && !CLI_NAMES.includes(runtime)) throw new UsageError(notARuntime(runtime));
  return {
    file: findPipeline(request.pipeline, projectDir),
    projectDir,
    cwd: process.cwd(),
    project: request.project,
    artifactDir: request.artifactDir && resolve(request.artifactDir),
    variables,
    workspace: request.workspace,
    queue: request.queue,
    runtime,
    scenario: request.scenario && resolve(request.scenario),
  };
}
