import { randomUUID } from 'node:crypto';
import { link, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '../program/errors.ts';

/** For `.catch`: turns a missing file into `undefined`. */
export function ifMissing(error: unknown): undefined {
  if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
  throw error;
}

export async function readJson<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

export const listFolder = async (path: string) => (await readdir(path).catch(ifMissing)) ?? [];

/** The highest number that names an entry of the folder, or 0. */
export const highestNumberIn = async (path: string) =>
  (await listFolder(path)).reduce(
    (highest, name) => (/^\d+$/.test(name) ? Math.max(highest, Number(name)) : highest),
    0,
  );

/**
 * Creates an owner-only file, whole or not at all. Of several writers the first wins, and only it is told `true`.
 * This is Gatewalk's one lock: unlike a lease, it cannot go stale while a laptop sleeps.
 */
export async function createOnce(path: string, text: string): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await link(draft, path);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

const turns = new Map<string, Promise<unknown>>();

/** Callers in this process take turns at a path. An attempt that Temporal has given up on may be at work beside its successor. */
export function inTurn<T>(path: string, work: () => Promise<T>): Promise<T> {
  const turn = (turns.get(path) ?? Promise.resolve())
    .then(work, work)
    .finally(() => turns.get(path) === turn && turns.delete(path));
  turns.set(path, turn);
  return turn;
}

/** The value kept at `path`, made on first use. Callers that race all get the same one. */
export const once = <T>(path: string, make: () => T | Promise<T>): Promise<T> =>
  inTurn(path, async () => {
    const kept = await readJson<T>(path);
    if (kept !== undefined) return kept;
    const value = await make();
    return (await createOnce(path, JSON.stringify(value))) ? value : ((await readJson<T>(path)) ?? value);
  });

export async function latestClaim<T>(dir: string) {
  const number = await highestNumberIn(dir);
  return { number, claim: await readJson<T>(join(dir, String(number))) };
}

/** Takes a lock that passes from holder to holder, unless the last one still has it or another caller is quicker. */
export async function takeOver<T>(
  dir: string,
  claim: T,
  isHeld: (last: T) => boolean | Promise<boolean>,
): Promise<boolean> {
  const last = await latestClaim<T>(dir);
  if (last.claim !== undefined && (await isHeld(last.claim))) return false;
  return createOnce(join(dir, String(last.number + 1)), JSON.stringify(claim));
}
