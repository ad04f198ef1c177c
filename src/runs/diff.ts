import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { GatewalkError, UsageError } from '../program/errors.ts';
import { WITHHELD } from '../program/fleet.ts';
import { startingTree, type RecordEntry } from '../program/record.ts';
import type { Repository } from '../program/site.ts';
import { isStepOf } from '../program/state.ts';
import { suggest } from '../templates/suggest.ts';
import { captureOnce } from '../workspace/capture.ts';
import { gitIn } from '../workspace/git.ts';
import { historyOf } from '../workspace/workspace.ts';
import type { Session } from './session.ts';

const MAX_PATCH_BYTES = 2 ** 20;

type History = ReturnType<typeof historyOf>;

/** A binary file has no counts. */
export interface ChangedFile {
  path: string;
  /** Its path before it was renamed. */
  was?: string;
  added: number | null;
  removed: number | null;
}

/** Two snapshots, and what lies between them. */
export interface Change {
  /** Absent for the whole run. */
  step?: string;
  from: string;
  to: string;
  files(options?: { renames?: boolean }): Promise<ChangedFile[]>;
  /** A patch that `git apply` takes, or a summary. */
  show(format: 'patch' | 'stat'): AsyncGenerator<Buffer>;
}

/** What a run has changed so far or, for one stage, what each of its steps did. It needs no engine. */
export async function changesOf(session: Session, id: string, stage?: string): Promise<Change[]> {
  const store = session.store.run(id);
  await store.refresh('files');
  const [{ site }, record] = await Promise.all([store.manifest(), store.recordReader()()]);
  const { repository } = site;
  if (!repository) throw new GatewalkError(`Run ${id} took no snapshots.`);
  const git = historyOf(repository, session.env);

  const between = changesIn(git);

  if (record.some((entry) => entry.type === 'gate_opened' && entry.step === stage))
    return changeAtGate(session, id, stage ?? '');
  if (stage !== undefined) return stepsOf(record, stage).map(({ step, from, to }) => between(from, to, step));
  const isOpen = record.findLast(({ type }) => type === 'run_opened' || type === 'run_closed')?.type === 'run_opened';
  const isOfItem = (entry: RecordEntry) =>
    site.kind === 'worktree' && 'step' in entry && entry.step.includes('/worktree:') && !('merged' in entry);
  const lastTree = record
    .map((entry) => ('tree' in entry && !isOfItem(entry) ? entry.tree : undefined))
    .findLast(Boolean);
  // A closed run's files, in place, have since become the user's.
  const isOwn = lastTree && (isOpen || site.kind === 'worktree') && existsSync(repository.root);
  const [from, to] = [startingTree(repository, record), isOwn ? await filesNow(repository, git.env) : lastTree];
  if (to && session.fleet && (await git.maybe(['cat-file', '-e', to])) === undefined) throw new GatewalkError(WITHHELD);
  return from && to ? [between(from, to)] : [];
}

/** What the run had changed when the gate opened, which is what an answer to it vouches for. */
export async function changeAtGate(session: Session, id: string, gate: string): Promise<Change[]> {
  const store = session.store.run(id);
  await store.refresh('files');
  const [{ site }, record] = await Promise.all([store.manifest(), store.recordReader()()]);
  const opened = record.filter((entry) => entry.type === 'gate_opened').findLast(({ step }) => step === gate);
  const from = site.repository && startingTree(site.repository, record);
  if (!site.repository || !from || !opened?.tree) return [];
  return [changesIn(historyOf(site.repository, session.env))(from, opened.tree)];
}

/** The start of one file's patch between two snapshots. A renamed file is given by both its paths. */
export async function filePatch(
  session: Session,
  id: string,
  { from, to }: Pick<Change, 'from' | 'to'>,
  paths: string[],
) {
  const { repository } = (await session.store.run(id).manifest()).site;
  if (!repository || ![from, to].every((tree) => /^[0-9a-f]{40,64}$/.test(tree)))
    throw new UsageError(`Run ${id} has no such snapshot.`);
  const args = ['--patch', from, to, '--', ...paths.map((path) => `:(top,literal)${path}`)];
  let patch = Buffer.alloc(0);
  for await (const chunk of diffTree(historyOf(repository, session.env), args)) {
    patch = Buffer.concat([patch, chunk]);
    if (patch.length > MAX_PATCH_BYTES) break;
  }
  const isCut = patch.length > MAX_PATCH_BYTES;
  return { patch: patch.toString('utf8', 0, isCut ? patch.lastIndexOf('\n') + 1 : undefined), isCut };
}

async function* diffTree({ cwd, env }: History, args: string[]) {
  const command = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--find-renames', ...args];
  const child = spawn('git', command, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]);
  // A reader that stops early never looks at how git ended.
  ended.catch(() => {});
  yield* child.stdout as AsyncIterable<Buffer>;
  const [[code], said] = await ended;
  if (code !== 0) throw new GatewalkError(`git could not show the change: ${said}`);
}

const changesIn =
  (git: History) =>
  (from: string, to: string, step?: string): Change => ({
    step,
    from,
    to,
    async files({ renames = false } = {}) {
      const flag = renames ? '--find-renames' : '--no-renames';
      const entries = (await git.list(['diff-tree', '-r', '-z', '--numstat', flag, from, to])).values();
      const lines = (count = '-') => (count === '-' ? null : Number(count));
      const next = () => entries.next().value ?? '';
      return Array.from(entries, (entry) => {
        const [added, removed, ...parts] = entry.split('\t');
        const path = parts.join('\t');
        // A rename has no path of its own: its two follow.
        return { ...(path ? { path } : { was: next(), path: next() }), added: lines(added), removed: lines(removed) };
      });
    },
    show: (format) => diffTree(git, [format === 'stat' ? '--stat' : '--binary', from, to]),
  });

const filesNow = (repository: Repository, env: Session['env']) => captureOnce(gitIn(repository.root, env), repository);

function stepsOf(record: RecordEntry[], stage: string) {
  const ended = record.filter((entry) => entry.type === 'step_ended');
  const steps = new Map<string, { step: string; from: string; to: string }>();
  const meant = ended.filter((entry) => isStepOf(entry, stage));
  for (const { step, before, tree } of meant) {
    const from = steps.get(step)?.from ?? before?.tree;
    if (from && tree) steps.set(step, { step, from, to: tree });
  }
  if (meant.length === 0)
    throw new UsageError(
      `No step of "${stage}" has ended.${suggest(stage, new Set(ended.map((entry) => entry.stage)))}`,
    );
  return [...steps.values()].filter(({ from, to }) => from !== to);
}
