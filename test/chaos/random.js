import { createHash } from 'node:crypto';

/** Choices that a seed decides. */
export function createRandom(seed) {
  let draws = 0;
  const below = (limit) => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  return {
    below,
    shuffled(values) {
      const left = [...values];
      return values.map(() => left.splice(below(left.length), 1)[0]);
    },
  };
}
