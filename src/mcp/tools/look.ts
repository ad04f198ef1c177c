import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as z from 'zod';
import { inOrder } from '../../program/wording.ts';
import { ANY_RUN, selectRun } from '../../runs/select.ts';
import { openTimeline } from '../../runs/timeline.ts';
import { listRuns, viewRun, watchRun, type RunView } from '../../runs/view.ts';
import { describeRun, headline, listed, stepLine } from '../describe.ts';
import { named, quote } from '../text.ts';
import { optionalText, owns, READS, run_id, tool } from '../tool.ts';

const MAX_RUNS = 40;
const MAX_STEPS = 40;
/** The official client gives a call up after 60. */
const LONGEST_WAIT_SECONDS = 55;

export const sessionIdTool = tool({
  name: 'session_id',
  description:
    "This connection's id. A run started from a shell with `gatewalk run --session-id ID` notifies only this connection. gatewalk_start needs none.",
  annotations: READS,
  input: {},
  run: (_, { sessionId }) => [sessionId],
});

export const runs = tool({
  name: 'runs',
  description: 'Lists runs: the waiting, the running, the paused and then the rest, each newest first.',
  annotations: READS,
  input: {
    project: optionalText('Only runs of the project with this name.'),
    pipeline: optionalText('Only runs of this pipeline.'),
    status: z
      .enum(['running', 'waiting', 'paused', 'passed', 'failed', 'cancelled'])
      .optional()
      .describe('A run at a gate is "waiting".'),
    project_dir: optionalText('Only runs in this folder.'),
    session_only: z.boolean().optional().describe("Only this connection's runs."),
  },
  async run({ project, pipeline, status, project_dir: given, session_only }, call) {
    const dir = given && (await realpath(given).catch(() => resolve(given)));
    const fits = (view: RunView) =>
      (!project || view.project === project) &&
      (!pipeline || view.pipeline === pipeline) &&
      (!dir || view.projectDir === dir) &&
      (!session_only || owns(call, view));
    const views = (await listRuns(call.session, (each) => each === (status ?? each))).filter(fits);
    const rows = inOrder(views)
      .slice(0, MAX_RUNS)
      .map((view) => [
        `${headline(view)} Started ${view.createdAt}.${view.gates.length > 0 ? ` Open: ${listed(view.gates.map(({ id }) => id))}` : ''}`,
        view.title && quote(view.title),
      ]);
    return [
      views.length === 0 && 'No run fits.',
      rows,
      views.length > MAX_RUNS && `${views.length - MAX_RUNS} more fit. Narrow the list.`,
    ];
  },
});

export const status = tool({
  name: 'status',
  description: "Shows a run's state and cost, its open gates, its stages, and how long its latest steps took.",
  annotations: READS,
  input: { run_id },
  async run(args, { session }) {
    const id = await selectRun(session, args.run_id, ANY_RUN);
    const [view, steps] = await Promise.all([viewRun(session, id), openTimeline(session, id)()]);
    return [
      describeRun(view),
      `\nWorkspace: ${named(view.workspace)}\nArtifacts: ${named(view.artifactDir)}`,
      view.loops.map(({ name, used, max }) => `Loop ${named(name)} has used ${used} of ${max} rounds.`),
      steps.length > 0 && (steps.length > MAX_STEPS ? `\nThe last ${MAX_STEPS} of ${steps.length} steps:` : '\nSteps:'),
      steps.slice(-MAX_STEPS).map(stepLine),
      '\nStages:',
      view.stages.map((stage) => `${named(stage.name)}: ${stage.status}`),
    ];
  },
});

export const wait = tool({
  name: 'wait',
  description:
    'Returns when a run opens a gate, pauses or ends, and at once if it already has. If the time is up first it says so: call it again. Cancelling the call leaves the run alone.',
  annotations: READS,
  input: { run_id, timeout_seconds: z.number().positive().max(LONGEST_WAIT_SECONDS).default(45) },
  async run(args, call) {
    // Not `AbortSignal.timeout`: Node 20 may collect one that only `any` refers to.
    const timeUp = new AbortController();
    const timer = setTimeout(() => timeUp.abort(), args.timeout_seconds * 1000);
    try {
      const id = await selectRun(call.session, args.run_id, ANY_RUN);
      let last: RunView | undefined;
      for await (last of watchRun(call.session, id, AbortSignal.any([call.signal, timeUp.signal]))) {
        if (last.status !== 'running') return describeRun(last);
        call.progress(`Working: ${listed(last.steps.map((step) => step.id)) || 'between steps'}`);
      }
      last ??= await viewRun(call.session, id);
      return [last.status === 'running' && 'The time is up, and the run is still working.', describeRun(last)];
    } finally {
      clearTimeout(timer);
    }
  },
});
