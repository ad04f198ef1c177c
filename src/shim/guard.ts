import { readFileSync, writeFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { matcherFor } from '../guards/globs.ts';
import { refusal, type ToolCall } from '../guards/tool-policy.ts';
import { HOOK_URL, type GuardCheck } from '../program/guards.ts';
import { passedCheck } from '../workspace/passed-checks.ts';
import { openWorkspace } from '../workspace/workspace.ts';
import type { HookServer } from './hook-server.ts';
import type { Exit, GuardEvent, Guarding, Order } from './protocol.ts';
import { runScript } from './script-job.ts';
import { supervise } from './supervise.ts';

const MAX_FEEDBACK = 8000;

/** Supervises an agent while it serves the agent's guards. */
export async function superviseGuarded(
  order: Order,
  guarding: Guarding,
  server: HookServer,
  stopRequested: Promise<unknown>,
): Promise<Exit> {
  const { job, mark } = order;
  const { guards, roots, settingsFile } = guarding;
  const workspace = guarding.workspace && openWorkspace(guarding.workspace, job.env);
  const seen = { greeted: !settingsFile, busy: 0, blocks: 0, stopped: false };
  const events: GuardEvent[] = [];
  let lastFinish: { tree?: string; failure?: string } = {};
  void stopRequested.then(() => (seen.stopped = true));

  async function run({ name, script }: GuardCheck, env?: Record<string, string>) {
    seen.busy++;
    const result = await runScript({ text: script, cwd: job.cwd, env }, job.env, stopRequested, mark).finally(
      () => seen.busy--,
    );
    const failure =
      result.code === 0 ? undefined : `The check "${name}" ${result.how}.\n\n${result.output.slice(-MAX_FEEDBACK)}`;
    return { ...result, failure };
  }

  async function afterEdit({ input, cwd }: ToolCall) {
    const file = relative(job.cwd, resolve(cwd, String(input.file_path ?? input.notebook_path)));
    for (const check of guards.afterEdit.filter(({ files }) => !file.startsWith('../') && matcherFor(files)(file))) {
      const { failure } = await run(check, { GATEWALK_FILE: `./${file}` });
      if (failure) return `Put this right before you go on. ${failure}`;
    }
    return undefined;
  }

  /** What fails on the files as they are now. No check runs twice on one tree. */
  async function finishFailure() {
    if (guards.beforeFinish.length === 0) return undefined;
    let tree = await workspace?.snapshot();
    if (tree && tree === lastFinish.tree && lastFinish.failure) return lastFinish.failure;
    for (const check of guards.beforeFinish) {
      const passed = workspace && tree ? passedCheck(workspace, check.script, tree) : undefined;
      if (await passed?.recall()) continue;
      const [before, result] = [tree, await run(check)];
      tree = await workspace?.snapshot();
      lastFinish = { tree, failure: result.failure };
      if (result.failure) return result.failure;
      if (tree === before) await passed?.remember(result);
    }
    return undefined;
  }

  function noted(hook: GuardEvent['hook'], reason: string | undefined) {
    if (reason) events.push({ type: 'guard', hook, reason });
    return reason;
  }

  if (settingsFile) {
    const url = server.serve({
      greeted: () => (seen.greeted = true),
      beforeTool: (call) => noted('before_tool', refusal(guards, call, { roots, home: job.env.HOME })),
      afterEdit: async (call) => noted('after_edit', await afterEdit(call)),
      async beforeFinish() {
        // The agent may have mended something that is not in the tree, such as a missing package.
        lastFinish = {};
        const failure = seen.blocks < guards.maxBlocks && (await finishFailure());
        if (failure) seen.blocks++;
        return noted('before_finish', failure ? `You cannot finish yet. ${failure}` : undefined);
      },
    });
    writeFileSync(settingsFile, readFileSync(settingsFile, 'utf8').replaceAll(HOOK_URL, url));
  }

  const exit = await supervise(order, stopRequested, {
    isBusy: () => seen.busy > 0,
    isGuarded: () => seen.greeted,
    takeEvents: () => events.splice(0),
  });
  if (!seen.greeted && exit.code === 0) return { ...exit, reason: 'unguarded' };
  if (guards.beforeFinish.length === 0) return { ...exit, finish: {} };
  if (exit.reason !== 'lingered' && (exit.reason !== 'exited' || exit.code !== 0)) return exit;
  // The agent's hooks can be worn out or overridden, so the last word is had here.
  const failure = await finishFailure();
  return seen.stopped ? { ...exit, reason: 'stopped' } : { ...exit, finish: { failure } };
}
