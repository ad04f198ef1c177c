import { randomBytes } from 'node:crypto';
import { statfsSync, statSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../program/errors.ts';
import { orNothing } from '../program/or-nothing.ts';

const MB = 2 ** 20;
/** A disk counts as full a little early, while an agent can still save its conversation and git can finish a file. */
const LEAST_FREE_BYTES = 32 * MB;
/** Less than that, so that giving it up does not make a full disk look usable. */
const RESERVE_BYTES = 16 * MB;
const TEND_MS = 500;
/** Given up any sooner, the reserve would go to the very job that filled the disk. */
const JOBS_STOP_MS = 2500;

const reserveOf = (home: string) => join(home, 'reserve');

/** Some file systems report no size at all. */
function freeBytes(dir: string) {
  const stats = orNothing(() => statfsSync(dir));
  return stats?.blocks ? stats.bavail * stats.bsize : Infinity;
}

export const isNoSpace = (error: unknown) => hasCode(error, 'ENOSPC', 'EDQUOT');

/** Says so if the disk of any of these folders is full. */
export function fullDisk(...dirs: string[]): string | undefined {
  const full = dirs.find((dir) => freeBytes(dir) < LEAST_FREE_BYTES);
  return full && `The disk that holds ${full} is full. Gatewalk needs ${LEAST_FREE_BYTES / MB} MB free there.`;
}

/** Pausing a run takes room too, in its record and in Temporal's database. The reserve is that room. */
export async function releaseReserveIfFull(home: string) {
  if (fullDisk(home)) await rm(reserveOf(home), { force: true });
}

async function restoreReserve(home: string) {
  const isWhole = statSync(reserveOf(home), { throwIfNoEntry: false })?.size === RESERVE_BYTES;
  if (isWhole || freeBytes(home) < LEAST_FREE_BYTES + 2 * RESERVE_BYTES) return;
  // Random, because a file system that compresses would keep zeros in no room at all.
  await writeFile(reserveOf(home), randomBytes(RESERVE_BYTES));
}

/** For as long as this process lives, gives up the reserve when the disk fills, and sets it aside again when it can. */
export function keepReserve(home: string, fullForMs = 0) {
  const next = fullDisk(home) ? fullForMs + TEND_MS : 0;
  void (next > JOBS_STOP_MS ? releaseReserveIfFull(home) : restoreReserve(home))
    .catch(() => {})
    .then(() => setTimeout(keepReserve, TEND_MS, home, next).unref());
}
