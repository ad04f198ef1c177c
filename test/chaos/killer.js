import { setTimeout as sleep } from 'node:timers/promises';
import { census, kill } from './census.js';
import { createRandom } from './random.js';

/** The engine's parts have few, as each of their deaths hits every run that is going on. */
const SHARES = { agent: 6, shim: 9, command: 3, cli: 6, worker: 3, server: 1, supervisor: 1 };
export const KINDS = Object.keys(SHARES);

/** In lines of the runs' records, of which a run has about 35. Paced by the clock, it would starve a slow machine. */
const LONGEST_GAP = 26;
const POLL_MS = 80;

/** What to kill, and how long to wait for the next. One of each kind comes early, so that a short run meets them all. */
function* deal(random) {
  const deck = KINDS.flatMap((kind) => Array(SHARES[kind]).fill(kind));
  for (const kind of KINDS) yield { kind, gap: 1 + random.below(LONGEST_GAP / 2) };
  for (;;) for (const kind of random.shuffled(deck)) yield { kind, gap: 1 + random.below(LONGEST_GAP) };
}

/** Kills the world's processes as its runs make progress, until the signal aborts. */
export async function killAtRandom({ seed, token, progress, onKill, signal }) {
  const schedule = deal(createRandom(seed));
  const aim = createRandom(`${seed} aim`);
  let owed = [];

  function strike(kind, processes) {
    const candidates = processes.filter((each) => each.kind === kind);
    const victim = candidates[aim.below(candidates.length)];
    const isHit = victim !== undefined && kill(victim);
    if (isHit) onKill(victim);
    return isHit;
  }

  for (let due = progress() + 1; !signal.aborted; await sleep(POLL_MS + aim.below(POLL_MS))) {
    for (const now = progress(); due <= now;) {
      const { kind, gap } = schedule.next().value;
      owed.push(kind);
      due += gap;
    }
    if (owed.length === 0) continue;
    // A kind that has no process just now is hit as soon as it has one.
    const processes = census(token);
    const hit = owed.findIndex((kind) => strike(kind, processes));
    owed = owed.filter((_, index) => index !== hit);
  }
}
