import { mkdtemp, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { finalResults } from '../../workflows/interpreter/live-steps.ts';
import { GatewalkError } from '../program/errors.ts';
import { stagesIn, stagesOf, type Program } from '../program/program.ts';
import type { Script } from '../program/site.ts';
import type { RunContext, Spec } from '../program/specs.ts';
import type { RunState } from '../program/state.ts';
import { commitMessage, commitScript, confirmCommit, objectionTo } from '../workspace/commit.ts';
import { branchOf, changedPaths, gitIn, headOf, isAncestor, listPaths, treeOf, type Git } from '../workspace/git.ts';
import { findCheckout, settledHead } from '../workspace/inspect.ts';
import { describeSecrets, scanChanges } from '../workspace/secret-scan.ts';
import { addWorktree, copyFiles } from '../workspace/worktree.ts';
import { closedState } from './control.ts';
import { bringHere } from './fleet-landing.ts';
import type { Session } from './session.ts';
import { requireExecution } from './view.ts';
import { reviveWorktree, runOrThrow, worktreeOf, type RunWorktree } from './worktrees.ts';

const MERGE = `
if [ -z "$SQUASH" ]; then
  git merge --quiet --no-edit --ff --message "$MESSAGE" "$SOURCE"
else
  git merge --quiet --squash --ff "$SOURCE"
  git diff --cached --quiet || git commit --quiet --cleanup=whitespace --message "$MESSAGE"
fi
git reset --quiet --hard
[ ! -f .gitmodules ] || git submodule update --init --recursive
`;

export interface Landing {
  id: string;
  branch: string;
  onto: string;
  commit: string;
  /** False if there was nothing new to bring. */
  landed: boolean;
  /** The checks that the merged tree was put to. */
  checked: string[];
}

interface Check {
  name: string;
  script: Pick<Script, 'text' | 'env'>;
  /** The tree that it is known to pass. */
  passed?: string;
}

/** Brings a passed run's work onto the user's current branch. Their checkout changes only by a fast-forward, at the very end. */
export async function landRun(session: Session, id: string, { squash }: { squash?: boolean }): Promise<Landing> {
  const { site, fleet } = await session.store.run(id).manifest();
  const inPlace = new GatewalkError(
    `Run ${id} worked in place, so its changes are already in the folder that it ran in.`,
  );
  if (site.kind === 'in_place') throw inPlace;
  const execution = await requireExecution(session, id);
  const { status, waivers } = execution.summary;
  if (status !== 'passed')
    throw new GatewalkError(
      `Run ${id} is ${status}, and only a passed run can land. See its work with: gatewalk diff ${id}`,
    );
  const state = await closedState(session, execution);
  const run = await worktreeOf(session, id, fleet?.pool ? await bringHere(session, id, state) : undefined);
  if (!run) throw inPlace;
  const program = await run.store.get<Program>(state.program);
  const context = await run.store.get<RunContext>(program.context);
  const git = await targetOf(session, run);
  const head = await settledHead(git);

  const checks = await checksOf(session, run, program, state, context);
  const source = await sourceOf(session, run, { state, program, context, waivers, checks });
  const landing = {
    id,
    branch: run.branch,
    onto: branchOf(head) ?? 'HEAD',
    commit: head.commit,
    landed: false,
    checked: [],
  };
  const earlier = (await run.store.recordReader()())
    .filter((entry) => entry.type === 'landed')
    .filter((entry) => entry.source === source);
  for (const commit of [source, ...earlier.map((entry) => entry.commit)])
    if (await isAncestor(git, commit, head.commit)) return landing;
  const secrets = await scanChanges(git, run.fork, source);
  if (secrets.length > 0) throw new GatewalkError(describeSecrets(secrets));

  const owed = (tree: string) => checks.filter(({ passed }) => passed !== tree);
  const isDirect =
    !squash && (await isAncestor(git, head.commit, source)) && owed(await treeOf(git, source)).length === 0;
  const { commit, checked } = isDirect
    ? { commit: source, checked: [] }
    : await mergeAside(session, run, { onto: head.commit, source, squash, setup: context.project.setup, owed });
  if (checks.length === 0 && !isDirect) session.notify('The merged files were not checked: there is no check to run.');
  if ((await headOf(git)).ref !== head.ref)
    throw new GatewalkError('You switched branches meanwhile, so nothing was landed.');
  await git(['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', commit]);
  await run.store.append({ type: 'landed', commit, source });
  await run.store.share();
  return { ...landing, commit, landed: commit !== head.commit, checked };
}

/** The checkout that the user is in, if it is of the run's repository, and otherwise the one that the run came from. */
async function targetOf({ env, home }: Session, { history }: RunWorktree): Promise<Git> {
  const here = (await findCheckout(process.cwd(), env).catch(() => undefined))?.git;
  const commonDir = (git: Git) => git(['rev-parse', '--path-format=absolute', '--git-common-dir']);
  const isOurs = here && !here.cwd.startsWith(`${home.dir}/`) && (await commonDir(here)) === (await commonDir(history));
  return isOurs ? here : history;
}

/** The commit to land. A pipeline with no commit stage leaves its work uncommitted, so that is committed first. */
async function sourceOf(
  session: Session,
  run: RunWorktree,
  facts: { state: RunState; program: Program; context: RunContext; waivers: string[]; checks: Check[] },
) {
  const { state, program, context, waivers, checks } = facts;
  const { workspace, history, branch, id } = run;
  if (!context.ships.commit || !(await history.maybe(['rev-parse', '--verify', `refs/heads/${branch}`]))) {
    await reviveWorktree(session, run, program, state.workspace.tree ?? run.fork);
  }
  const tip = await history(['rev-parse', `refs/heads/${branch}`]);
  const tree = run.exists() ? await workspace.snapshot() : undefined;
  const loose = tree ? await workspace.changes(await treeOf(history, tip), tree) : [];
  const edited = await changedPaths(
    history,
    lastPassed(state, context, program) ?? tip,
    (context.ships.commit ? undefined : tree) ?? tip,
  );
  if (edited.length > 0) {
    const what = `${listPaths(edited, 5)} changed after the run passed`;
    if (checks.length === 0)
      throw new GatewalkError(
        `${what}, and there is no check to put that to. Commit and merge ${branch} yourself, or put it back.`,
      );
    session.notify(`${what}.`);
  }
  if (!tree || loose.length === 0) return tip;
  if (context.ships.commit) {
    session.notify(`The run did not commit its changes to ${listPaths(loose, 5)}. They stay in ${workspace.git.cwd}`);
    return tip;
  }
  const [head, objection] = await Promise.all([headOf(workspace.git), objectionTo(workspace.git, tip, tree)]);
  if (objection) throw new GatewalkError(objection);
  const message = commitMessage(context.variables.task ?? program.name, context.project.commit, id, waivers);
  const failure = await runOrThrow(session, 'git commit', commitScript(workspace, tree, message)).catch(
    (error: unknown) => error,
  );
  const { commit, altered } = await confirmCommit(workspace, head, tree);
  if (commit) return commit;
  throw (
    failure ??
    new GatewalkError(
      `A git hook changed ${listPaths(altered)}. Land again to commit and check the files as they are now.`,
    )
  );
}

/** The tree that the run stands behind: the last that it committed or, with no commit stage, the one that it ended on. */
function lastPassed(state: RunState, { ships }: RunContext, program: Program) {
  const results = finalResults(program, state);
  const shipped = stagesOf(program)
    .filter(({ node }) => node.kind === 'action')
    .map(({ name }) => results.get(name));
  return ships.commit
    ? shipped.findLast((result) => result?.status === 'passed' && result.tree)?.tree
    : state.workspace.tree;
}

/** The run's own checks: the commands that passed and are named checks, or are required by a commit. Failing those, the project's. */
async function checksOf(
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

/** Merges and checks in a scratch worktree, so that a conflict or a failure leaves no trace. */
async function mergeAside(
  session: Session,
  { repository, store, history, branch, fork, manifest }: RunWorktree,
  {
    onto,
    source,
    squash,
    setup,
    owed,
  }: { onto: string; source: string; squash?: boolean; setup?: string; owed(tree: string): Check[] },
) {
  const scratch = await mkdtemp(join(store.workspaceDir(), 'landing-'));
  const git = gitIn(join(scratch, basename(repository.root)), history.env);
  const cwd = join(git.cwd, repository.prefix);
  try {
    await runOrThrow(session, 'git worktree', addWorktree(repository, git.cwd, { commit: onto }));
    const message = squash
      ? await history(['log', '--reverse', '--format=%B', `${fork}..${source}`])
      : `Merge branch '${branch}'`;
    const env = { SOURCE: source, SQUASH: squash ? 'yes' : '', MESSAGE: message.slice(0, 100_000) };
    await runOrThrow(session, 'The merge', { text: MERGE, cwd: git.cwd, env }).catch(async (cause: unknown) => {
      const conflicts = await git.list(['diff', '-z', '--name-only', '--diff-filter=U']);
      if (conflicts.length === 0) throw cause;
      throw new GatewalkError(
        `The run's work conflicts with your branch in ${listPaths(conflicts)}. Nothing was changed. To resolve it: git merge ${branch}`,
      );
    });
    const { commit } = await headOf(git);
    const checks = owed(await treeOf(git, commit));
    if (checks.length > 0) await copyFiles(repository, git.cwd);
    if (checks.length > 0 && setup)
      await runOrThrow(session, 'Nothing was landed: the set-up command', { text: setup, cwd });
    for (const { name, script } of checks) {
      session.notify(`Checking the merged files: ${name}`);
      const moved = Object.entries(script.env ?? {}).map(
        ([key, value]) => [key, value?.replaceAll(repository.root, git.cwd)] as const,
      );
      const given = { GATEWALK_ARTIFACT_DIR: manifest.artifactDir, ...Object.fromEntries(moved) };
      await runOrThrow(session, `Nothing was landed: on the merged files, "${name}"`, {
        text: script.text,
        cwd,
        env: given,
      });
    }
    return { commit, checked: checks.map(({ name }) => name) };
  } finally {
    await history.maybe(['worktree', 'remove', '--force', '--force', git.cwd]);
    await rm(scratch, { recursive: true, force: true });
  }
}
