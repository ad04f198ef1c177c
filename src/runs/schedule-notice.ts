import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { channels, openChannels } from '../notices/index.ts';
import { wordNotice } from '../notices/wording.ts';
import { readConfig } from '../pipeline/config.ts';
import { createSources } from '../pipeline/sources.ts';
import type { Notice } from '../program/notice.ts';
import { shortDigestOf } from '../store/digest.ts';
import type { Environment } from '../store/environments.ts';
import type { Schedule, Turn } from '../store/schedules.ts';

/** Tells people that a schedule has started nothing, and says whether every channel took the notice. */
export async function tellOfNoStart({ name, known, createdAt }: Schedule, turn: Turn, env: Environment) {
  const { pipeline, project, projectDir } = known;
  const config = readConfig(projectDir, createSources());
  const settings = config.at ? config.notifications : known.notifications;
  const notice: Notice = {
    version: 1,
    id: shortDigestOf([name, createdAt, turn.run, turn.skipped]),
    event: 'not_started',
    at: new Date().toISOString(),
    run: null,
    ...wordNotice({ pipeline, project }, `was not started by the schedule ${name}`, [
      turn.skipped,
      'gatewalk schedule list',
    ]),
    costUsd: 0,
  };
  const cwd = existsSync(projectDir) ? projectDir : tmpdir();
  const sent = await Promise.allSettled(
    openChannels(settings, env).map((channel) => channels[channel].send(notice, settings, env, cwd)),
  );
  return sent.every(({ status }) => status === 'fulfilled');
}
