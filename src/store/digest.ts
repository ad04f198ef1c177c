import { createHash } from 'node:crypto';
import type { Digest } from '../program/program.ts';

export const digestOf = (text: string): Digest => createHash('sha256').update(text).digest('hex');

/** Long enough to tell two rounds or two findings apart, and short enough to keep in a run's state. */
export const shortDigestOf = (value: unknown) => digestOf(JSON.stringify(value)).slice(0, 16);
