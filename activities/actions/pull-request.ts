import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { own } from '../../src/program/own.ts';
import type { PullRequestSpec } from '../../src/program/specs.ts';
import { conclusionOf, scriptJob } from '../../src/shim/script-job.ts';
import { render } from '../../src/templates/render.ts';
import { splitMessage } from '../../src/workspace/commit.ts';
import { listPaths, treeOf, type Head } from '../../src/workspace/git.ts';
import { describeSecrets, scanCommits, unpushedCommits } from '../../src/workspace/secret-scan.ts';
import { cutShort, fault, launchOnce, outcomeOf, type Work } from '../process-step.ts';
import { stepEnvironment } from '../step-context.ts';
import { committable, ownBranch } from './own-branch.ts';
import { describeWaivers, staleness } from './requirements.ts';

const REFUSED = 65;
/** gh's exit code when it needs a login. */
const NO_LOGIN = 4;
/** GitHub takes 65,536 characters. */
const MAX_BODY = 40_000;

/** `git push` exits with 1 when a hook or the remote says no. Asking first means that a retry never opens a second one. */
const PUBLISH = `
git push --quiet "$REMOTE" "$COMMIT:refs/heads/$BRANCH" || { code=$?; [ $code = 1 ] && exit ${REFUSED}; exit $code; }
url=$(gh pr list --head="$BRANCH" --state=open --json=url --jq='.[0].url // empty')
[ -n "$url" ] || url=$(gh pr create --head="$BRANCH" \${BASE:+--base="$BASE"} --title="$TITLE" --body-file="$BODY" $DRAFT)
echo "$url"
`;

export const pullRequest: Work<PullRequestSpec> = {
  label: () => 'git push, gh pr create',
  run(step, attend) {
    const { spec, store, values, context, call } = step;
    const { workspace, start } = committable(step);

    return launchOnce<{ tree: string; head: Head }>(step, attend, {
      async plan() {
        const before = await ownBranch(step);
        const { tree, head } = before;
        const end = async (outcome: string, text: string) => ({
          end: { ending: await outcomeOf(store, outcome, text), before, tree },
        });
        const loose = await workspace.changes(await treeOf(workspace.git, head.commit), tree);
        const committer = spec.commits.findLast((name) => own(call.scope.stages, name)?.status !== 'skipped');
        const requires = [...new Set([...(committer ? [committer] : spec.commits), ...spec.requires])];
        const stale =
          loose.length > 0 ? `Not all is committed: ${listPaths(loose)}.` : await staleness(step, requires, tree);
        if (stale) return end('stale', stale);
        if (head.commit === start.fork) return end('fail', 'The run has committed nothing.');
        const secrets = await scanCommits(
          workspace.git,
          await unpushedCommits(workspace.git, context.project.remote, start.fork, head.commit),
        );
        return secrets.length > 0 ? end('fail', describeSecrets(secrets)) : before;
      },

      async job({ head }, dir) {
        const { subject, body: rest } = splitMessage(
          render(spec.title, values).trim() || step.manifest.pipeline,
          context.project.commit,
        );
        const waivers = (await describeWaivers(step))
          .map(({ line, findings }) => [`- ${line}`, ...findings].join('\n  - '))
          .join('\n');
        const body = [(render(spec.body, values) || rest).slice(0, MAX_BODY), waivers && `## Waived\n\n${waivers}`];
        const bodyFile = join(dir, 'body.md');
        await writeFile(bodyFile, body.filter(Boolean).join('\n\n'));
        const env = {
          REMOTE: context.project.remote,
          COMMIT: head.commit,
          BRANCH: start.branch,
          BASE: start.base ?? '',
          TITLE: subject,
          BODY: bodyFile,
          DRAFT: spec.draft ? '--draft' : '',
          GIT_TERMINAL_PROMPT: '0',
        };
        return scriptJob({ text: PUBLISH, cwd: workspace.git.cwd, env }, dir, stepEnvironment(step));
      },

      async judge(before, exit) {
        const { code, output, stdout } = conclusionOf(exit);
        const url = stdout.trim().split('\n').at(-1);
        const ending = () => {
          if (code === 0) return outcomeOf(store, 'pass', `The pull request is ${url}`, { url });
          if (code === REFUSED) return outcomeOf(store, 'fail', `The push was refused.\n\n${output}`);
          return fault(store, code === NO_LOGIN ? 'blocked' : 'unavailable', output);
        };
        return { before, tree: before.tree, ending: await (cutShort(store, exit) ?? ending()) };
      },
    });
  },
};
