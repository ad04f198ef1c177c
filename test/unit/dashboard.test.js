import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { openStepOutput } from '../../src/runs/step-output.ts';
import { fileStore } from '../../src/store/file-store.ts';
import { patchDoc } from '../../src/tui/docs.ts';
import { rowDrawer } from '../../src/tui/draw-tree.ts';
import { drawField, edit, EMPTY_FIELD, textOf } from '../../src/tui/field.ts';
import { readKeys } from '../../src/tui/keys.ts';
import { createPager, docOf } from '../../src/tui/pager.ts';
import { createQuestion } from '../../src/tui/question.ts';
import { cell, span, widthOf, wrap } from '../../src/tui/text.ts';
import { treeOf } from '../../src/tui/tree.ts';
import { scratchDir, until } from '../support/scratch.js';

const check = (...args) => fc.assert(fc.property(...args), { seed: 7, numRuns: 200 });
const plain = (line) => line.map(({ text }) => text).join('');
const PIECES = [
  'a',
  'word',
  ' ',
  '\t',
  '\n',
  '\r',
  '広',
  '👩‍👩‍👧',
  'é',
  '\x1b[2J',
  '\x1b]2;x\x07',
  '\x1b',
  '\x9b',
  '\u202e',
];
const anyText = fc.array(fc.constantFrom(...PIECES), { maxLength: 80, size: 'max' }).map((parts) => parts.join(''));
const anyWidth = fc.integer({ min: 6, max: 60 });

describe('text', () => {
  test.each([
    ['abc', 3],
    ['広い', 4],
    ['👩‍👩‍👧', 2],
    ['e\u0301', 1],
    ['\x1b[31mred', 3],
  ])('%j is %d columns wide', (text, columns) => expect(widthOf([span(text)])).toBe(columns));

  test('a cell is exactly as wide as asked, and holds no control', () =>
    check(anyText, anyText, anyWidth, (first, second, columns) => {
      const line = cell([span(first), span(second)], columns);
      expect(widthOf(line)).toBe(columns);
      expect(plain(line)).not.toMatch(/[\p{Cc}\u202e]/u);
    }));

  test('wrapping loses nothing but spaces, and no row is too wide', () =>
    check(anyText, anyWidth, (text, columns) => {
      const rows = wrap([span(text)], columns, [span('  ')]);
      expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(columns);
      expect(rows.map(plain).join('').replaceAll(' ', '')).toBe(span(text).text.replaceAll(' ', ''));
    }));
});

describe('a pager', () => {
  test('shows every row of a text once, when scrolled a row at a time', () =>
    check(anyText, anyWidth, fc.integer({ min: 1, max: 5 }), (text, columns, rows) => {
      const doc = docOf(text);
      const all = createPager().draw(doc, { columns, rows: 1000 }).lines;
      const pager = createPager();
      for (let top = 0; top <= all.length; top++, pager.press('down')) {
        const start = Math.max(0, Math.min(top, all.length - rows));
        expect(pager.draw(doc, { columns, rows }).lines).toEqual(all.slice(start, start + rows));
      }
    }));

  test('follows a growing text until it is scrolled up', () => {
    const pager = createPager({ follows: true });
    const shown = (text) => pager.draw(docOf(text), { columns: 20, rows: 1 }).lines.map(plain);
    expect([shown('a\nb'), shown('a\nb\nc')]).toEqual([[' b'], [' c']]);
    pager.press('up');
    expect(shown('a\nb\nc\nd')).toEqual([' b']);
  });
});

test('a patch is shown without headers and binary data, but with changed lines that look like them', () => {
  const patch = [
    'diff --git a/q.sql b/q.sql\nindex 1..2 100644\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new',
    'diff --git a/p.png b/p.png\nindex 1..2 100644\nGIT binary patch\nliteral 3\nKcmZQz\n',
  ].join('\n');
  expect(patchDoc(patch).map(({ text }) => text)).toEqual([
    '',
    'q.sql',
    '@@ -1 +1 @@',
    '--- old',
    '+++ new',
    '',
    'p.png',
    'binary',
  ]);
});

test('typed and pasted bytes become the text that was meant', async () => {
  const input = new PassThrough();
  let field = EMPTY_FIELD;
  const names = [];
  readKeys(input, (key) => (field = edit(field, key) ?? (names.push(key.name) && field)));
  for (const bytes of ['one twx\x7fo👩‍👩‍👧\x7f', '\x1b[200~\r\nd\x03', '\rz\x1b[201~', '\x1b[D!\x01>', '\r'])
    input.write(bytes);
  await until(() => names.length > 0);
  expect([textOf(field), names]).toEqual(['>one two\nd\x03\n!z', ['enter']]);
  expect(drawField(field, 20, 2).map(plain)).toEqual([' › >▏one two', '   d']);
});

test('a gate takes no key until its choices are on the screen', async () => {
  let isDue = false;
  const question = createQuestion({ id: 'g#1', prompt: 'Go?', choices: ['yes', 'no'] }, () => (isDue = true));
  const shown = () => question.draw(40, '').lines.map(plain).join('\n');
  expect(shown()).not.toContain('yes');
  expect(['right', '1', 'enter'].map((key) => question.press(key))).toEqual([undefined, undefined, undefined]);
  await until(() => isDue);
  expect(shown()).toContain('1 yes');
  expect(['enter', '3', '2'].map((key) => question.press(key))).toEqual([undefined, undefined, 'no']);
});

describe('the tree', () => {
  const step = (id, stage, status, more) => ({
    id,
    stage,
    status,
    label: 'sh',
    attempts: 1,
    costUsd: 0,
    startedAt: 0,
    ...(status === 'running' ? {} : { endedAt: 1500, outcome: status.slice(0, 4) }),
    ...more,
  });
  function drawn(stages, view, timeline, itemTitles = new Map()) {
    const progress = {
      view: { status: 'running', costUsd: 1, stages, steps: [], gates: [], loops: [], waivers: [], ...view },
      outline: stages.map((stage) => ({ kind: 'agent', ownName: stage.name, within: [], ...stage })),
      timeline,
      itemTitles,
      outputs: new Map(),
    };
    const rows = treeOf(progress);
    const draw = rowDrawer(rows, progress, 100, 2000);
    return rows.map((row) => plain(draw(row, false)).trim().replace(/ {2,}/g, ' | '));
  }

  test('shows rounds, waivers, skips and a wait to try again', () => {
    const stages = [
      { name: 'g', kind: 'sequence', status: 'running' },
      { name: 'a', within: ['g'], status: 'waived' },
      { name: 'b', within: ['g'], status: 'skipped' },
      { name: 'c', within: ['g'], status: 'running' },
    ];
    const view = {
      steps: [{ id: 'g#1/c#1', stage: 'c', retryAt: new Date(92_000).toISOString(), problem: 'Overloaded.' }],
      loops: [{ list: 'g#1', name: 'repair', used: 1, max: 3 }],
    };
    expect(drawn(stages, view, [step('g#1/a#2', 'a', 'failed', { costUsd: 0.5, findings: 2 })])).toEqual([
      '▸ g | repair 1/3 | 1.5s | $0.50',
      '! a | round 2 | waived | fail, 2 findings | 1.5s | $0.50',
      '- b | skipped',
      '▸ c | tried again in 1m 30s: Overloaded.',
    ]);
  });

  test('keeps apart stages of one name in a pipeline and in one that it includes', () => {
    const stages = [
      { name: 'part', kind: 'sequence', status: 'passed' },
      { name: 'part.each', ownName: 'each', kind: 'for_each', within: ['part'], status: 'passed' },
      { name: 'each', status: 'pending' },
    ];
    expect(drawn(stages, {}, [step('part#1/each#1[1]/w#1', 'part.w', 'passed')])).toEqual([
      '✓ part | 1.5s',
      '✓ each | 1 done | 1.5s',
      '· each',
    ]);
  });

  test('counts 500 items, and lists the live and the failed ones', () => {
    const statusOf = (n) => (n === 400 ? 'running' : n === 7 ? 'failed' : 'passed');
    const timeline = Array.from({ length: 400 }, (_, n) => step(`t#1[${n + 1}]/w#1`, 'w', statusOf(n + 1)));
    const titles = new Map([['t#1', Array.from({ length: 500 }, (_, n) => `T${n + 1}`)]]);
    const view = { steps: [{ id: 't#1[400]/w#1', stage: 'w' }] };
    expect(drawn([{ name: 't', kind: 'for_each', status: 'running' }], view, timeline, titles)).toEqual([
      '▸ t | 398 of 500 done, 1 under way, 1 failed | 2.0s',
      '▸ [400] T400 | w | sh | 2.0s',
      '✗ [7] T7 | w | fail | 1.5s',
    ]);
  });
});

test('only the end of a long log is read, and its growth is pushed', async () => {
  const home = scratchDir();
  const session = { store: fileStore(home) };
  const dir = join(session.store.run('ab').stepDir('s#1'), '1');
  mkdirSync(dir, { recursive: true });
  appendFileSync(join(dir, 'output.log'), 'a line\n'.repeat(100_000));
  const done = new AbortController();
  let isStirred = false;
  const read = openStepOutput(session, 'ab', () => (isStirred = true), done.signal);
  const step = { id: 's#1', kind: 'command' };
  const first = await read(step);
  expect([first.isCut, first.lines.length < 10_000, new Set(first.lines)]).toEqual([true, true, new Set(['a line'])]);
  expect(await read(step)).toBe(first);
  appendFileSync(join(dir, 'output.log'), '10%\r50%\r');
  await until(() => isStirred);
  expect((await read(step)).latest).toBe('50%');
  done.abort();
  rmSync(home, { recursive: true });
});
