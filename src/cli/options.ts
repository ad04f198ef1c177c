import { UsageError } from '../program/errors.ts';
import type { RunRequest } from '../runs/request.ts';
import type { Fit } from '../runs/select.ts';
import { stderr } from './terminal.ts';

export interface Reporting {
  json?: boolean;
}

export interface RunChoice extends Reporting {
  run?: string;
}

export interface PipelineOptions extends Reporting {
  file?: string;
  project?: string;
  projectDir?: string;
  artifactDir?: string;
  var?: string[];
  varFile?: string[];
  taskFile?: string;
  plan?: string;
  queue?: string;
  runtime?: string;
  scenario?: string;
  workspace?: RunRequest['workspace'];
  headless?: boolean;
  budget?: number;
  id?: string;
  sessionId?: string;
}

export async function connect() {
  const { openSession } = await import('../runs/session.ts');
  return openSession((message) => stderr.line(stderr.paint('dim', message)));
}

/** Opens a session on the run that the argument or `-r` names, or on the only one that fits. */
export async function connectToRun(argument: string | undefined, { run }: RunChoice, fit: Fit) {
  if (argument !== undefined && run !== undefined && argument !== run)
    throw new UsageError('Name the run once: as an argument, or with -r.');
  const [session, { selectRun }] = await Promise.all([connect(), import('../runs/select.ts')]);
  return { session, id: await selectRun(session, argument ?? run, fit) };
}

function pairs(flag: string, given: string[] = []) {
  const entries = given.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1)
      throw new UsageError(`${flag} takes NAME=VALUE, not "${pair}". If that is the task, put it before ${flag}.`);
    return [pair.slice(0, at), pair.slice(at + 1)] as const;
  });
  return Object.fromEntries(entries);
}

/** With `-f`, the only argument is the task. */
export function toRequest(words: (string | undefined)[], options: PipelineOptions): Partial<RunRequest> {
  const { file, project, projectDir, artifactDir, scenario, runtime, workspace, headless, taskFile } = options;
  const [pipeline, task, ...extra] = file === undefined ? words : [file, ...words];
  if (extra.some((word) => word !== undefined))
    throw new UsageError('Put the task in quotes, and give the pipeline once: by name, or with -f.');
  if (runtime === 'scripted' && scenario === undefined) {
    throw new UsageError('The scripted runtime plays the file given with --scenario.');
  }
  const variables = pairs('--var', options.var);
  const variableFiles = pairs('--var-file', options.varFile);
  if ([task, taskFile, variables.task, variableFiles.task].filter((each) => each !== undefined).length > 1) {
    throw new UsageError('The task is given twice.');
  }
  if (task !== undefined) variables.task = task;
  if (taskFile !== undefined) variableFiles.task = taskFile;
  return {
    pipeline,
    project,
    projectDir,
    artifactDir,
    variables,
    variableFiles,
    plan: options.plan,
    queue: options.queue,
    scenario,
    runtime: runtime === 'scripted' ? undefined : runtime,
    workspace,
    headless,
    budgetUsd: options.budget,
    id: options.id,
    sessionId: options.sessionId,
  };
}

/** For a command that needs a pipeline. `example` shows how to name one. */
export function toNamedRequest(words: (string | undefined)[], options: PipelineOptions, example: string): RunRequest {
  const { pipeline, ...request } = toRequest(words, options);
  if (pipeline === undefined)
    throw new UsageError(`Name a pipeline, as in: gatewalk ${example}, or give its file with -f.`);
  return { ...request, pipeline };
}
