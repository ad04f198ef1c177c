import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { readLogPage } from '../../src/runs/step-detail.ts';
import { fileStore } from '../../src/store/file-store.ts';
import { arcsOf } from '../../src/web/page/arcs.ts';
import { scratchDir, writeFiles } from '../support/scratch.js';

const seed = 7;

test('every route to another place is drawn, and two share a lane only if they join or do not meet', () => {
  const jumps = fc.array(fc.array(fc.nat(24), { maxLength: 3 }), { minLength: 1, maxLength: 25, size: 'max' });
  const property = fc.property(jumps, (targets) => {
    const stages = targets.map((each, place) => ({
      name: `s${place}`,
      routes: each.map((to, index) => ({ outcome: `o${index}`, goto: { stage: `s${to % targets.length}` } })),
    }));
    const sides = [arcsOf(stages, 'back'), arcsOf(stages, 'forward')];
    const drawn = targets.flatMap((each, from) => each.filter((to) => to % targets.length !== from + 1));
    expect(sides.flat()).toHaveLength(drawn.length);
    const meet = (a, b) =>
      Math.min(a.from, a.to) <= Math.max(b.from, b.to) && Math.min(b.from, b.to) <= Math.max(a.from, a.to);
    for (const arcs of sides)
      expect(arcs.filter((a) => arcs.some((b) => a.lane === b.lane && a.to !== b.to && meet(a, b)))).toEqual([]);
  });
  fc.assert(property, { seed });
});

test("a log's pages, read from its end, hold each line once", async () => {
  const home = scratchDir();
  const session = { store: fileStore(home) };
  const line = fc.tuple(fc.constantFrom('a', 'é', '語'), fc.nat(9000)).map(([letter, length]) => letter.repeat(length));
  const property = fc.asyncProperty(fc.array(line, { maxLength: 30, size: 'max' }), async (lines) => {
    writeFiles(home, { 'runs/a/steps/say#1/1/output.log': lines.map((each) => `${each}\n`).join('') });
    const pages = [];
    while (pages[0]?.start !== 0)
      pages.unshift(await readLogPage(session, 'a', { id: 'say#1', kind: 'command' }, { before: pages[0]?.start }));
    expect(pages.flatMap((page) => page.lines)).toEqual(lines);
  });
  await fc.assert(property, { seed, numRuns: 40 }).finally(() => rmSync(home, { recursive: true }));
});
