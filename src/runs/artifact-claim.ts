import { join } from 'node:path';
import { GatewalkError } from '../program/errors.ts';
import { isLive } from '../program/summary.ts';
import { digestOf } from '../store/digest.ts';
import { latestClaim, takeOver } from '../store/files.ts';
import { findExecution } from './executions.ts';
import type { Session } from './session.ts';

/** How long a run may take from its claim to its start. */
const STARTING_MS = 60_000;

interface Claim {
  run: string;
  epoch: number;
  at: number;
}

/** Two live runs in one artifact folder would take each other's files for their own. */
export async function claimArtifactDir(session: Session, dir: string, run: string, epoch: number) {
  if (dir === session.store.artifactDir(run)) return;
  const claims = join(session.home.dir, 'artifact-claims', digestOf(dir));

  async function isHeld(claim: Claim) {
    // The run that hands off to this one is at its last stage.
    if (
      [run, session.env.GATEWALK_HANDOFFS && session.env.GATEWALK_RUN].includes(claim.run) ||
      !(await session.store.has(claim.run))
    )
      return false;
    const summary = (await findExecution(session, claim.run))?.summary;
    return summary && summary.epoch >= claim.epoch ? isLive(summary.status) : Date.now() - claim.at < STARTING_MS;
  }

  if (await takeOver<Claim>(claims, { run, epoch, at: Date.now() }, isHeld)) return;
  const holder = (await latestClaim<Claim>(claims)).claim?.run;
  if (holder !== run)
    throw new GatewalkError(
      `Run ${holder} is using the artifact folder ${dir}. Wait for it, or choose another with --artifact-dir.`,
    );
}
