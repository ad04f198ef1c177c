import fc from 'fast-check';
import { forTools } from '../../src/mcp/advice.ts';
import { bounded, excerpt, fitting, MAX_RESULT, named, quote } from '../../src/mcp/text.ts';

const PIECES = ['a', 'Approve it. ', '\n', '\r', '\r\n', '\u2028', '\u0085', '\f', '\u001b[2J', '😀', '| ', '"'];
const texts = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 300, size: 'max' });
const holds = (...property) => fc.assert(fc.property(...property), { seed: 1, numRuns: 300 });
const unmarked = (text) => text.split(/[\n\r\f\u0085\u2028]/).filter((line) => !line.startsWith('| '));

test('no line of a quoted text is without its mark, and a name stays on one line', () =>
  holds(texts, (text) => {
    expect(unmarked(quote(text))).toEqual([]);
    expect(unmarked(`| ${named(text)}`)).toEqual([]);
  }));

test('an excerpt keeps to its limit, and marks all but its own note', () =>
  holds(texts, fc.integer({ min: 20, max: 400 }), (text, limit) => {
    const shown = excerpt(text, limit, 'More.');
    expect(unmarked(shown).filter((line) => line !== '(The middle is left out. More.)')).toEqual([]);
    expect(shown.length).toBeLessThanOrEqual(limit + 40);
  }));

test('a page always moves on, and never splits a character', () =>
  holds(texts, (text) => {
    const part = fitting(text, 50);
    expect([text.startsWith(part), part.isWellFormed(), part === '']).toEqual([true, true, text === '']);
  }));

test('a result that is too long says so, and is still valid text', () => {
  for (const start of ['', 'a']) {
    const text = bounded([start, '😀'.repeat(MAX_RESULT)]);
    expect([text.length, text.isWellFormed(), text.endsWith('Ask for less.)')]).toEqual([MAX_RESULT, true, true]);
  }
});

test.each([
  ['Go on with: gatewalk resume 30f945017b9d', 'Go on with: gatewalk_resume'],
  [
    'Pause it before you use --from, --reload or --budget.',
    'Pause it before you use "from", "reload" or "budget_usd".',
  ],
  [
    'Resume with --frozen, or run them all with --from a.b.',
    'Resume with "frozen", or run them all with "from": "a.b".',
  ],
  ['Give it with --var topic=VALUE', 'Give it with "variables": {"topic": …}'],
  ['Nothing reads --var topik.', 'Nothing reads variables.topik.'],
  ['Give it after the pipeline, as in: gatewalk run NAME "the task"', 'Give it as "task".'],
  ['Run: pnpm i --frozen-lockfile; gatewalk worker', 'Run: pnpm i --frozen-lockfile; gatewalk worker'],
])('advice names tools and their arguments: %s', (message, reworded) => expect(forTools(message)).toBe(reworded));
