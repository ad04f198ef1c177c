import * as z from 'zod';
import { GatewalkError } from '../../program/errors.ts';
import { cancelRun, pauseRun, requireHalted } from '../../runs/control.ts';
import { ANY_RUN, LIVE_RUN, selectRun, UNFINISHED_RUN } from '../../runs/select.ts';
import { steerRun } from '../../runs/steer.ts';
import { viewRun, type RunView } from '../../runs/view.ts';
import { forTools } from '../advice.ts';
import { describeRun } from '../describe.ts';
import { quote } from '../text.ts';
import { CHANGES, optionalText, RELEASES_WORK, run_id, tool } from '../tool.ts';

const budget = (meaning: string) =>
  z.number().positive().optional().describe(`${meaning} Give it only if the person has.`);

// Neither of the two takes `headless`, which would let a model approve a person's gates in advance.
// They load the compiler, which a connection that only watches never needs.

export const start = tool({
  name: 'start',
  description:
    "Checks a pipeline and starts a run of it, which outlives this connection. Its agents may change the project's files and cost money. It returns the run's id at once.",
  annotations: RELEASES_WORK,
  input: {
    pipeline: z.string().min(1).describe("A pipeline's name, such as fix, or the path of its file."),
    task: optionalText('What to do.'),
    variables: z.record(z.string(), z.string()).optional().describe("Values for the pipeline's variables."),
    project_dir: optionalText(
      "Where the stages work. Default: the server's folder, from which relative paths also start.",
    ),
    project: optionalText("The project's name. Default: its folder's."),
    artifact_dir: optionalText('Where artifacts go.'),
    workspace: z.enum(['in_place', 'worktree']).optional().describe("In place of the pipeline's own."),
    budget_usd: budget('The most that it may spend before it asks.'),
    scenario: optionalText('A file that scripts the agents, so that no model is called.'),
  },
  async run({ task, variables, project_dir, artifact_dir, budget_usd, ...request }, { session, sessionId }) {
    if (task !== undefined && variables?.task !== undefined) throw new GatewalkError('The task is given twice.');
    const { startRun } = await import('../../runs/start.ts');
    const { id, warnings } = await startRun(session, {
      ...request,
      variables: task === undefined ? variables : { ...variables, task },
      projectDir: project_dir,
      artifactDir: artifact_dir,
      budgetUsd: budget_usd,
      sessionId,
    });
    return [
      `Started run ${id}. To hear when it needs someone or ends, call gatewalk_wait.`,
      warnings.length > 0 && [
        'Warnings:',
        warnings.map(({ file, line, message }) => quote(`${file}:${line}  ${forTools(message)}`)),
      ],
    ];
  },
});

export const resume = tool({
  name: 'resume',
  description:
    "Goes on with a paused, failed or cancelled run from where it stopped. A run under way is left as it is. Either way, the run's notifications then come here.",
  annotations: RELEASES_WORK,
  input: {
    run_id,
    from: optionalText('A stage to go back to. In a worktree, the files go back too.'),
    frozen: z.boolean().optional().describe('Use the pipeline as it was, though its files changed.'),
    reload: z.boolean().optional().describe("Use the pipeline's files as they are now."),
    budget_usd: budget('A new total for the whole run.'),
  },
  async run({ run_id: prefix, budget_usd: budgetUsd, ...options }, { session, adopted }) {
    if (options.frozen && options.reload) throw new GatewalkError('Give "frozen" or "reload", and not both.');
    const [id, { resumeRun }] = await Promise.all([
      selectRun(session, prefix, ANY_RUN),
      import('../../runs/resume.ts'),
    ]);
    adopted.add(id);
    await resumeRun(session, id, { ...options, budgetUsd });
    return describeRun(await viewRun(session, id));
  },
});

export const steer = tool({
  name: 'steer',
  description:
    "Gives the person's guidance to each agent that a run starts from now on. One that is already working does not see it. It cannot be taken back, and answers no gate.",
  annotations: CHANGES,
  input: { run_id, text: z.string().describe('The guidance.') },
  async run(args, { session }) {
    const id = await selectRun(session, args.run_id, UNFINISHED_RUN);
    await steerRun(session, id, args.text);
    return [`Each agent that run ${id} starts from now on is given this.`];
  },
});

const halted = (view: RunView, wanted: 'paused' | 'cancelled') => describeRun(requireHalted(view, wanted));

export const pause = tool({
  name: 'pause',
  description: 'Pauses a run once its working steps finish. gatewalk_resume goes on with it.',
  annotations: { ...CHANGES, idempotentHint: true },
  input: { run_id, now: z.boolean().default(false).describe('Stop the working steps, which a resume takes up again.') },
  run: async ({ run_id: prefix, now }, { session }) =>
    halted(await pauseRun(session, await selectRun(session, prefix, LIVE_RUN), { now }), 'paused'),
});

export const cancel = tool({
  name: 'cancel',
  description: 'Stops a run and all its processes. The files stay as it left them.',
  annotations: { ...CHANGES, destructiveHint: true, idempotentHint: true },
  input: { run_id },
  run: async (args, { session }) =>
    halted(await cancelRun(session, await selectRun(session, args.run_id, UNFINISHED_RUN)), 'cancelled'),
});
