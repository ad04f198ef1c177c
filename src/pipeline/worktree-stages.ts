import { SETUP_STAGE, type Stage, type Task } from '../program/program.ts';
import { CHECK_TIMEOUTS, type CommandSpec } from '../program/specs.ts';
import type { Compilation } from './compilation.ts';
import { actionNode } from './steps.ts';

type Maker = Pick<Compilation, 'workspace' | 'keep' | 'config'>;

const stage = (name: string, node: Task): Stage => ({ name, node, on: {}, internal: true });

export function setupStages({ config, keep }: Maker): Stage[] {
  const { setup: script } = config.worktree;
  if (!script) return [];
  const plain = { env: {}, envFiles: {}, outputs: {}, timeouts: CHECK_TIMEOUTS, readOnly: false, protect: [] };
  const spec = keep({ kind: 'command', script, ...plain } satisfies CommandSpec);
  return [stage(SETUP_STAGE, { kind: 'command', spec, reads: [], retries: 2, relays: true })];
}

/** A worktree is made and set up by steps like any other, so those too survive a crash. */
export function worktreeStages(compilation: Maker): Stage[] {
  if (compilation.workspace !== 'worktree') return [];
  return [stage('worktree:add', actionNode(compilation, { kind: 'worktree' })), ...setupStages(compilation)];
}
