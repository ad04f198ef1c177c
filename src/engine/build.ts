import { readFileSync } from 'node:fs';
import { builtFile, VERSION } from '../store/package.ts';
import { compareVersions } from '../store/programs.ts';

export interface Build {
  version: string;
  builtAt: number;
}

/** Read as the process starts: an upgrade may replace the files under it. */
export const BUILD: Build = { version: VERSION, builtAt: Number(readFileSync(builtFile('built-at'), 'utf8')) };

/** Strictly, so that two installations never take turns at replacing each other's engine. */
export const isNewer = (ours: Build, theirs: Build) =>
  (compareVersions(ours.version, theirs.version) || ours.builtAt - theirs.builtAt) > 0;
