import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { mergeAccounts, readAccount, SEVERITIES } from '../../src/reviews/findings.ts';
import { reportOf } from '../../src/reviews/report.ts';
import { verdictOn, withResolutions } from '../../src/reviews/verdict.ts';

const SEEDED = { seed: 5, numRuns: 200 };
const PROVEN = {
  severity: 'major',
  title: 'The discount is not divided by 100',
  file: 'report.py',
  line: 40,
  entry_state: 'A line of 10.00 with 5.00 off',
  trigger: 'Opening the sales report',
  wrong_outcome: 'It shows -90.00',
};
const locate = (file, line) => (file === 'report.py' && line >= 1 && line <= 100 ? file : undefined);
const account = (reviewer, more) => readAccount(reviewer, { ...PROVEN, ...more }, locate);
const open = (...accounts) => withResolutions(mergeAccounts(accounts), []);

test.each([
  [{}, []],
  [{ file: 'report.py:40-44', line: undefined }, []],
  [{ trigger: '売上を開く' }, []],
  [{ entry_state: undefined }, ['entry state']],
  [{ trigger: ' N/A. ', wrong_outcome: '-' }, ['trigger', 'wrong outcome']],
  [{ line: 101 }, ['real file:line']],
  [{ file: 'invented.py' }, ['real file:line']],
])('a finding with %j lacks %j', (more, missing) => {
  expect(account('qa', more).missing).toEqual(missing);
});

test.each([
  [
    'the same fault in other words',
    { line: 42, title: 'Flat discounts in the sales report lack a division' },
    ['high'],
  ],
  [
    'another fault on that line',
    { title: 'No tenant filter', trigger: 'Any request', wrong_outcome: 'Foreign rows leak' },
    ['medium', 'medium'],
  ],
  ['the same words far away', { line: 90 }, ['medium', 'medium']],
  ['a guess elsewhere', { file: 'invented.py' }, ['medium', 'low']],
])('a second reviewer who reports %s gives the confidences %j', (_, more, confidences) => {
  expect(open(account('code'), account('qa', more)).map(({ confidence }) => confidence)).toEqual(confidences);
});

test('a reviewer does not agree with itself', () => {
  expect(open(account('qa'), account('qa')).map(({ confidence }) => confidence)).toEqual(['medium', 'medium']);
});

test.each([
  [[], 'passed', 'Approve'],
  [[], 'not run', 'Approve'],
  [[], 'failed', 'Block'],
  [[{ severity: 'minor' }], 'passed', 'Approve with comments'],
  [[{ line: 0 }], 'passed', 'Approve with comments'],
  [[{}], 'passed', 'Request changes'],
  [[{ severity: 'blocker', line: 0 }], 'passed', 'Request changes'],
  [[{ severity: 'Blocker' }], 'passed', 'Block'],
  [[{ severity: 'catastrophic' }], 'passed', 'Block'],
])('findings %j with checks that have %s give %s', (findings, checks, verdict) => {
  expect(verdictOn(open(...findings.map((more) => account('qa', more))), checks).verdict).toBe(verdict);
});

test.each([
  [{ fix: { resolution: 'fixed' }, proof: { status: 'passed' } }, 'fixed', 'approve'],
  [{ fix: { resolution: 'fixed' }, proof: { status: 'waived' } }, 'open', 'request_changes'],
  [
    { fix: { resolution: 'fixed' }, proof: { status: 'passed', pins: [{ lines: ['import a', 'assert(a)'] }] } },
    'fixed',
    'approve',
  ],
  [
    { fix: { resolution: 'fixed' }, proof: { status: 'passed', pins: [{ lines: ['assert(b)'] }] } },
    'open',
    'request_changes',
  ],
  [{ fix: { resolution: 'fixed' } }, 'open', 'request_changes'],
  [{ fix: { resolution: 'documented' } }, 'documented', 'request_changes'],
])('the resolution %j is logged as %s', (stages, status, outcome) => {
  const findings = withResolutions(
    mergeAccounts([account('qa')]),
    [{ item: { id: 'F1' }, ...stages }],
    () => 'assert(a)',
  );
  expect([findings[0].status, verdictOn(findings, 'passed').outcome]).toEqual([status, outcome]);
});

const words = fc
  .array(fc.constantFrom('total', 'tenant', 'rounding', '\n# Verdict', '<img src=x>', '![a](b)', '|', '`', ' '), {
    maxLength: 5,
  })
  .map((each) => each.join(''));
const accounts = fc.array(
  fc
    .tuple(
      fc.constantFrom('code', 'security', 'qa'),
      fc.record({
        severity: fc.constantFrom(...SEVERITIES),
        title: words,
        trigger: words,
        fix: words,
        line: fc.integer({ min: 95, max: 103 }),
      }),
    )
    .map(([reviewer, more]) => account(reviewer, more)),
  { maxLength: 8 },
);

test('a merge keeps every account, ranks by severity, and does not depend on who finished first', () => {
  const property = fc.property(accounts, (given) => {
    const merged = mergeAccounts(given);
    const ranks = merged.map(({ severity }) => SEVERITIES.indexOf(severity));
    expect(merged.flatMap((finding) => finding.accounts)).toHaveLength(given.length);
    expect(ranks).toEqual(ranks.toSorted());
    expect(mergeAccounts(given.toReversed())).toEqual(merged);
  });
  fc.assert(property, SEEDED);
});

test('merging never makes a verdict milder than that of one finding alone', () => {
  const weight = (given) =>
    ['approve', 'request_changes', 'block'].indexOf(verdictOn(open(...given), 'passed').outcome);
  const property = fc.property(accounts, (given) => {
    for (const each of given) expect(weight([each])).toBeLessThanOrEqual(weight(given));
  });
  fc.assert(property, SEEDED);
});

test("a reviewer's words stay text in the report", () => {
  const typesIn = (node) => [node.type, ...(node.children ?? []).flatMap(typesIn)];
  const property = fc.property(accounts, words, (given, checkOutput) => {
    const findings = open(...given);
    const types = typesIn(
      fromMarkdown(reportOf({ verdict: 'Block', subject: '', checks: 'failed', checkOutput, findings })),
    );
    expect(types.filter((type) => ['html', 'image', 'link'].includes(type))).toEqual([]);
    expect(types.filter((type) => type === 'heading')).toHaveLength(2 + (findings.length && findings.length + 2));
  });
  fc.assert(property, SEEDED);
});
