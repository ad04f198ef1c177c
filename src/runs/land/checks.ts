import { finalResults } from '../../../workflows/interpreter/live-steps.ts';
import { stagesIn, stagesOf, type Program } from '../../program/program.ts';
import type { Script } from '../../program/site.ts';
import type { RunContext, Spec } from '../../program/specs.ts';
import type { RunState } from '../../program/state.ts';
import type { Session } from '../session.ts';
import { type RunWorktree } from '../worktrees.ts';

export interface Check {
  name: string;
  script: Pick<Script, 'text' | 'env'>;
  /** The tree that it is known to pass. */
  passed?: string;
}

/** The run's own checks: the commands that passed and are named checks, or are required by a commit. Failing those, the project's. */
export async function checksOf(
  { notify }: Session,
  { store }: RunWorktree,
  program: Program,
  state: RunState,
  { project }: RunContext,
): Promise<Check[]> {
  const stages = await Promise.all(
    stagesOf(program).map(async ({ name, node }) => ({
      name,
      node,
      spec: 'spec' in node ? await store.get<Spec>(node.spec) : undefined,
    })),
  );
  const required = stages.flatMap(({ spec }) => (spec?.kind === 'commit' || spec?.kind === 'pr' ? spec.requires : []));
  const within = new Set(
    stages.filter(({ name }) => required.includes(name)).flatMap(({ node }) => stagesIn(node).map(({ name }) => name)),
  );
  const [results, record] = [finalResults(program, state), await store.recordReader()()];
  const checks: Check[] = [];
  const waived: (string | undefined)[] = [];
  for (const { name, spec } of stages) {
    if (spec?.kind !== 'command' || !(spec.check || required.includes(name) || within.has(name))) continue;
    const result = results.get(name);
    if (result?.status === 'waived') waived.push(spec.check);
    if (result?.status === 'waived') notify(`"${name}" was waived in the run, so it is not run on the merged files.`);
    const ran = record.filter((entry) => entry.type === 'step_ended').findLast(({ step }) => step === result?.step);
    if (result?.status === 'passed' && ran?.script)
      checks.push({ name, script: await store.get(ran.script), passed: result.unsteady ? undefined : result.tree });
  }
  // Of the stages that run one check, the last has seen the latest files.
  const plain = ({ script: { text, env } }: Check) => JSON.stringify([text, { ...env, GATEWALK_OUTPUTS: '' }]);
  return checks.length > 0
    ? [...new Map(checks.map((check) => [plain(check), check])).values()]
    : Object.entries(project.checks)
        .filter(([name]) => !waived.includes(name))
        .map(([name, text]) => ({ name, script: { text }, passed: state.workspace.tree }));
}
