import { SETUP_STAGE, type Stage } from '../program/program.ts';
import { CHECK_TIMEOUTS, type Spec } from '../program/specs.ts';
import type { Compilation } from './compilation.ts';

type Maker = Pick<Compilation, 'workspace' | 'keep' | 'config'>;

const stage = (name: string, kind: 'action' | 'command', spec: Spec, { keep }: Maker): Stage => ({
  name,
  node: { kind, spec: keep(spec), reads: [], retries: 2 },
  on: {},
  internal: true,
});

export function setupStages(compilation: Maker): Stage[] {
  const { setup: script } = compilation.config.worktree;
  const plain = { env: {}, envFiles: {}, outputs: {}, timeouts: CHECK_TIMEOUTS, readOnly: false, protect: [] };
  return script ? [stage(SETUP_STAGE, 'command', { kind: 'command', script, ...plain }, compilation)] : [];
}

/** A worktree is made and set up by steps like any other, so those too survive a crash. */
export function worktreeStages(compilation: Maker): Stage[] {
  if (compilation.workspace !== 'worktree') return [];
  return [stage('worktree:add', 'action', { kind: 'worktree' }, compilation), ...setupStages(compilation)];
}
