import fc from 'fast-check';
import { readVerdict } from '../../src/agents/verdict.ts';

const VERDICTS = {
  pass: 'VERDICT: PASS',
  fail: 'VERDICT: FAIL',
  partly: 'VERDICT: PASS - WITH NOTES',
  done: 'PLAN COMPLETE — awaiting review.',
};
const read = (message, verdicts = VERDICTS) => Object.values(readVerdict(message, verdicts))[0];

test.each([
  ['VERDICT: PASS', 'pass'],
  ['Some words.\n\n**Verdict: pass**', 'pass'],
  ['### Verdict: **FAIL**\r\nMore words.\r\n', 'fail'],
  ['\uFEFF## VERDICT:PASS.', 'pass'],
  ['  _verdict_ : `pass`', 'pass'],
  ['VERDICT: FAIL — the tests do not pass', 'fail'],
  ['VERDICT: FAIL: no tests', 'fail'],
  ['VERDICT: PASS. Nothing can fail here.', 'pass'],
  ['Verdict: pass – with notes', 'partly'],
  ['Plan complete -- awaiting review', 'done'],
  ['VERDICT: PASS\n\nVERDICT: PASS', 'pass'],
  ['```\nVERDICT: PASS\n```\nVERDICT: FAIL', 'fail'],
  ['````md\n```\nVERDICT: PASS\n```\n````\nVERDICT: FAIL', 'fail'],
  ['> VERDICT: PASS\nVERDICT: FAIL', 'fail'],
  ['- VERDICT: PASS\n* VERDICT: FAIL\n\nVERDICT: FAIL', 'fail'],
  ['VERDICT: PASS or VERDICT: FAIL\nVERDICT: FAIL', 'fail'],
  ['Last round it was VERDICT: FAIL, and that is mended.\nVERDICT: PASS', 'pass'],
  ['I must end in VERDICT: PASS or VERDICT: FAIL.\nVERDICT: PASS', 'pass'],
  ['Example:\n\n    VERDICT: PASS\n\nI could not review.', 'missing'],
  ...['VERDICT: FAIL (2 bugs)', 'VERDICT: FAILED', '❌ VERDICT: FAIL', 'On reflection, VERDICT: FAIL'].map((line) => [
    `VERDICT: PASS\n${line}`,
    'conflicting',
  ]),
  ['', 'missing'],
  ['I would give VERDICT: PASS if it had tests.', 'missing'],
  ['VERDICT: PASSABLE', 'missing'],
  ['VERDICT: PASS/FAIL', 'missing'],
  ['VERDICT: PASS-ish', 'missing'],
  ['VERDICT: PASS?', 'missing'],
  ['~~VERDICT: PASS~~', 'missing'],
  ['"VERDICT: PASS"', 'missing'],
  ['VERDICT: PASS - or FAIL', 'missing'],
  ['VERDICT: PASS - if sound; VERDICT: FAIL - if not', 'missing'],
  ['~~~\nVERDICT: PASS', 'missing'],
  ["You've hit your 5-hour limit", 'missing'],
  ['VERDICT: PASS\nVERDICT: FAIL', 'conflicting'],
  ['VERDICT: PASS\n```\nVERDICT: FAIL', 'conflicting'],
  ['VERDICT: PASS\nVERDICT: FAIL - tests skip or pass', 'conflicting'],
])('%j is %s', (message, expected) => {
  expect(read(message)).toBe(expected);
});

test('"approve" inside a review that asks for changes is no approval', () => {
  expect(
    read('I cannot approve this.\nApprove once it has tests.\n\nREVISE', { approve: 'APPROVE', revise: 'REVISE' }),
  ).toBe('revise');
});

test('no text around a failing verdict turns it into a pass', () => {
  const line = fc.oneof(
    fc.string(),
    fc.constantFrom('VERDICT: PASS', '**VERDICT: PASS**', '> quote', '- item', '', '# Heading'),
  );
  const text = fc.array(line.filter((each) => !/```|~~~/.test(each))).map((lines) => lines.join('\n'));
  const property = fc.property(text, text, (before, after) => {
    expect(['fail', 'conflicting']).toContain(read(`${before}\nVERDICT: FAIL\n${after}`));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
