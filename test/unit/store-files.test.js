import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { once } from '../../src/store/files.ts';
import { linesBackwards } from '../../src/store/line-reader.ts';
import { scratchDir } from '../support/scratch.js';

const dir = scratchDir();
afterAll(() => rmSync(dir, { recursive: true }));

test('a file read backwards gives the same lines, wherever its chunks cut a line or a character', async () => {
  const piece = fc.tuple(
    fc.constantFrom('a', 'é', '😀', 'ab\n', '\n'),
    fc.constantFrom(0, 1, 2, 16_384, 65_535, 70_000),
  );
  const file = join(dir, 'lines');
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 5 }), async (pieces) => {
    const text = pieces.map(([unit, times]) => unit.repeat(unit.includes('\n') ? times % 7 : times)).join('');
    writeFileSync(file, text);
    const lines = [];
    for await (const line of linesBackwards(file)) lines.unshift(line);
    expect(lines).toEqual(text.split('\n'));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('callers that race for a value make it once, and one that fails leaves it to the next', async () => {
  let made = 0;
  const make = async () => (++made === 1 ? Promise.reject(new Error('No room')) : made);
  const results = await Promise.allSettled([1, 2, 3].map(() => once(join(dir, 'value'), make)));
  expect([made, ...results.map(({ value, reason }) => value ?? reason.message)]).toEqual([2, 'No room', 2, 2]);
});
