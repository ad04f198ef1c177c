import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { startingTree, type RecordEntry } from '../program/record.ts';
import type { Repository } from '../program/site.ts';
import { isStepOf } from '../program/state.ts';
import { suggest } from '../templates/suggest.ts';
import { captureOnce } from '../workspace/capture.ts';
import { gitIn } from '../workspace/git.ts';
import { historyOf } from '../workspace/workspace.ts';
import type { Session } from './session.ts';

/** Two snapshots, and what lies between them. */
export interface Change {
  /** Absent for the whole run. */
  step?: string;
  from: string;
  to: string;
  files(): Promise<{ path: string; added: number | null; removed: number | null }[]>;
  /** A patch that `git apply` takes, or a summary. */
  show(format: 'patch' | 'stat'): AsyncGenerator<Buffer>;
}

/** What a run has changed so far or, for one stage, what each of its steps did. It needs no engine. */
export async function changesOf(session: Session, id: string, stage?: string): Promise<Change[]> {
  const store = session.store.run(id);
  const [{ site }, record] = await Promise.all([store.manifest(), store.recordReader()()]);
  const { repository } = site;
  if (!repository) throw new GatewalkError(`Run ${id} took no snapshots.`);
  const git = historyOf(repository, session.env);

  const between = (from: string, to: string, step?: string): Change => ({
    step,
    from,
    to,
    files: async () =>
      (await git.list(['diff-tree', '-r', '-z', '--numstat', '--no-renames', from, to])).map((entry) => {
        const [added, removed, ...path] = entry.split('\t');
        const lines = (count = '-') => (count === '-' ? null : Number(count));
        return { path: path.join('\t'), added: lines(added), removed: lines(removed) };
      }),
    async *show(format) {
      const args = [
        '-c',
        'core.quotePath=false',
        'diff-tree',
        '-r',
        '--find-renames',
        format === 'stat' ? '--stat' : '--binary',
        from,
        to,
      ];
      const child = spawn('git', args, { cwd: git.cwd, env: git.env, stdio: ['ignore', 'pipe', 'pipe'] });
      const [closed, said] = [once(child, 'close'), text(child.stderr)];
      yield* child.stdout as AsyncIterable<Buffer>;
      if ((await closed)[0] !== 0) throw new GatewalkError(`git could not show the change: ${await said}`);
    },
  });

  if (stage !== undefined) return stepsOf(record, stage).map(({ step, from, to }) => between(from, to, step));
  const isOpen = record.findLast(({ type }) => type === 'run_opened' || type === 'run_closed')?.type === 'run_opened';
  const lastTree = record.map((entry) => ('tree' in entry ? entry.tree : undefined)).findLast(Boolean);
  // A closed run's files, in place, have since become the user's.
  const isOwn = lastTree && (isOpen || site.kind === 'worktree') && existsSync(repository.root);
  const [from, to] = [startingTree(repository, record), isOwn ? await filesNow(repository, git.env) : lastTree];
  return from && to ? [between(from, to)] : [];
}

const filesNow = (repository: Repository, env: Session['env']) => captureOnce(gitIn(repository.root, env), repository);

function stepsOf(record: RecordEntry[], stage: string) {
  const ended = record.filter((entry) => entry.type === 'step_ended');
  const steps = new Map<string, { step: string; from: string; to: string }>();
  for (const { step, before, tree } of ended.filter((entry) => isStepOf(entry.step, stage))) {
    const from = steps.get(step)?.from ?? before?.tree;
    if (from && tree) steps.set(step, { step, from, to: tree });
  }
  if (steps.size === 0)
    throw new UsageError(
      `No step of "${stage}" has ended.${suggest(stage, new Set(ended.map((entry) => entry.stage)))}`,
    );
  return [...steps.values()].filter(({ from, to }) => from !== to);
}
