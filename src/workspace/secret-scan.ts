import { execFileSync } from 'node:child_process';
import { emptyTree, type Git } from './git.ts';

/** Anything larger is data, and would take the scanner seconds. */
const MAX_SCANNED_BYTES = 10 * 2 ** 20;
const BATCH_BYTES = 32 * 2 ** 20;
const MAX_LISTED = 20;

export interface Secret {
  path: string;
  line: number;
  kind: string;
}

/** The secrets that one tree adds to another. Those on lines that the file already had are not its doing. */
export async function scanChanges(git: Git, from: string, to: string): Promise<Secret[]> {
  const { findSecrets } = await import('../guards/secrets.ts');
  const fields = await git.list(['diff-tree', '-r', '-z', '--raw', '--find-renames', '--diff-filter=d', from, to]);
  const files: { path: string; before: string; after: string }[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [, mode = '', before = '', after = '', status = ''] = fields[at]?.split(' ') ?? [];
    if (status.startsWith('R')) at++;
    if (mode.startsWith('100') && before !== after) files.push({ path: fields[at + 1] ?? '', before, after });
  }
  const secrets: Secret[] = [];
  for (const [{ path, before }, text] of textsOf(git, files)) {
    const found = await findSecrets(path, text);
    if (found.length === 0) continue;
    const old = new Set((await git.maybe(['cat-file', 'blob', before]))?.split('\n').map((line) => line.trim()));
    const lines = text.split('\n');
    for (const { line, endLine, kind } of found) {
      if (lines.slice(line - 1, endLine).some((each) => !old.has(each.trim()))) secrets.push({ path, line, kind });
    }
  }
  return secrets;
}

/** The commits that a push of this one would send. With nothing known of the remote, those since `fork`. */
export async function unpushedCommits(git: Git, remote: string, fork: string, commit: string): Promise<string[]> {
  const isKnown = (await git(['for-each-ref', '--count=1', `refs/remotes/${remote}`])) !== '';
  return (await git(['rev-list', '--no-merges', commit, '--not', isKnown ? `--remotes=${remote}` : fork]))
    .split('\n')
    .filter(Boolean);
}

/** Commit by commit, since a secret that a later one removes is pushed all the same. */
export async function scanCommits(git: Git, commits: string[]): Promise<Secret[]> {
  const secrets: Secret[] = [];
  for (const commit of commits) {
    const found = await scanChanges(
      git,
      (await git.maybe(['rev-parse', '--verify', `${commit}^`])) ?? (await emptyTree(git)),
      commit,
    );
    secrets.push(...found.map((secret) => ({ ...secret, kind: `${secret.kind}, in commit ${commit.slice(0, 12)}` })));
  }
  return secrets;
}

/** Every version of every file that a push of this commit would send to a remote that has `theirs`, and is known here as `twins`. */
export async function scanHistory(git: Git, commit: string, theirs: string[], twins: string[]): Promise<Secret[]> {
  const { findSecrets } = await import('../guards/secrets.ts');
  const known = [...theirs, ...twins.map((name) => `--remotes=${name}`)];
  const listed = await git([
    'rev-list',
    '--objects',
    '--filter=object:type=blob',
    '--ignore-missing',
    commit,
    '--not',
    ...known,
  ]);
  const files = [...listed.matchAll(/^(\w+) (.+)$/gm)].map(([, after = '', path = '']) => ({ after, path }));
  const secrets: Secret[] = [];
  for (const [{ path }, text] of textsOf(git, files))
    secrets.push(...(await findSecrets(path, text)).map(({ line, kind }) => ({ path, line, kind })));
  return secrets;
}

/** Reads many files with few processes, and few of them at a time. Binary ones are left out. */
function* textsOf<File extends { after: string }>(git: Git, files: File[]): Generator<[File, string]> {
  const catFile = (flag: string, some: File[]) =>
    execFileSync('git', ['cat-file', flag], {
      cwd: git.cwd,
      env: git.env,
      maxBuffer: 2 ** 30,
      input: some.map(({ after }) => `${after}\n`).join(''),
    });
  const sizes = catFile('--batch-check=%(objectsize)', files).toString().split('\n').map(Number);
  const sized = files
    .map((file, index) => ({ ...file, size: sizes[index] ?? 0 }))
    .filter(({ size }) => size <= MAX_SCANNED_BYTES);
  while (sized.length > 0) {
    let bytes = 0;
    const end = sized.findIndex(({ size }) => (bytes += size) > BATCH_BYTES);
    const batch = sized.splice(0, end < 0 ? sized.length : end);
    const output = catFile('--batch', batch);
    let at = 0;
    for (const file of batch) {
      const start = output.indexOf('\n', at) + 1;
      const content = output.subarray(start, start + file.size);
      at = start + file.size + 1;
      if (!content.subarray(0, 8000).includes(0)) yield [file, content.toString()];
    }
  }
}

export function describeSecrets(secrets: Secret[]) {
  return [
    'These look like secrets. Remove them or, if one is made up, start its value with test-, dummy- or fake-.',
    ...secrets.slice(0, MAX_LISTED).map(({ path, line, kind }) => `- ${path}:${line} ${kind}`),
    ...(secrets.length > MAX_LISTED ? [`- and ${secrets.length - MAX_LISTED} more`] : []),
  ].join('\n');
}
