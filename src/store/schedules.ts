import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { NotificationSettings } from '../program/notice.ts';
import type { Environment } from './environments.ts';
import { createOnce, listFolder, readJson } from './files.ts';

export type Timing = { everyMs: number } | { cron: string; timezone: string };

/** What may be started, and when. Temporal only says when to look: anyone on this machine can talk to it. */
export interface Schedule<Request = unknown> {
  version: 1;
  name: string;
  timing: Timing;
  overlap: boolean;
  request: Request;
  cwd: string;
  /** That of the shell that added it. On an outside cluster the worker's is used. */
  env?: Environment;
  /** From when it was added, for the notice that its project can no longer be read. */
  known: { pipeline: string; project: string; projectDir: string; notifications: NotificationSettings };
  createdAt: number;
}

/** What came of the last time that a schedule was due. */
export interface Turn {
  due: number;
  /** The last run that it started, which may be from an earlier turn. */
  run?: string;
  /** Why nothing was started. */
  skipped?: string;
  /** Whether people have been notified of that. */
  isTold?: boolean;
}

export const isScheduleName = (name: unknown): name is string =>
  typeof name === 'string' && /^[a-z0-9][a-z0-9_-]{0,59}$/.test(name);

export function scheduleStore<Request>(home: string) {
  const folder = join(home, 'schedules');
  const fileOf = (name: string) => join(folder, `${name}.json`);
  const turnOf = (name: string) => join(folder, `${name}.turn.json`);
  return {
    names: async () => (await listFolder(folder)).map((file) => file.replace(/\.json$/, '')).filter(isScheduleName),
    read: async (name: unknown) => (isScheduleName(name) ? readJson<Schedule<Request>>(fileOf(name)) : undefined),
    /** False if the name is taken. */
    add: (schedule: Schedule<Request>) => createOnce(fileOf(schedule.name), JSON.stringify(schedule)),
    remove: (name: string) => Promise.all([fileOf, turnOf].map((path) => rm(path(name), { force: true }))),
    lastTurn: (name: string) => readJson<Turn>(turnOf(name)),
    keepTurn: (name: string, turn: Turn) => writeFileAtomic(turnOf(name), JSON.stringify(turn), { mode: 0o600 }),
  };
}
