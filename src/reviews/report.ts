import type { Account } from './findings.ts';
import { countsOf, type Checks, type Resolved } from './verdict.ts';

export interface Review {
  verdict: string;
  subject: string;
  checks: Checks;
  /** What failing checks printed. */
  checkOutput: string;
  findings: Resolved[];
}

const SHOWN_OUTPUT = 4000;
const LISTED = 20;

/** On one line, with nothing that Markdown would take for a heading, a link, a cell or HTML. */
const plain = (text: string) =>
  text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\\<>[\]|*_#~`&]/g, '\\$&')
    .trim();

const placeOf = ({ file, line }: Resolved) => (file ? `${file}${line ? `:${line}` : ''}` : 'no place given');

function tally({ findings, checks }: Review) {
  const counts = Object.entries(countsOf(findings)).flatMap(([name, count]) => (count > 0 ? `${count} ${name}` : []));
  const fixed = findings.filter(({ status }) => status === 'fixed').length;
  return `Checks: ${checks}. Findings: ${counts.join(', ') || 'none'}${fixed > 0 ? `, of which ${fixed} fixed` : ''}.`;
}

function describeAccount({ reviewer, title, missing, ...said }: Account) {
  const parts = {
    'Entry state': said.entry_state,
    Trigger: said.trigger,
    'Wrong outcome': said.wrong_outcome,
    Fix: said.fix,
  };
  return [
    `- **${plain(reviewer)}** (${said.severity}${missing.length > 0 ? `, with no ${missing.join(', no ')}` : ''}): ${plain(title)}`,
    ...Object.entries(parts).flatMap(([name, text]) => (text ? `  - ${name}: ${plain(text)}` : [])),
  ].join('\n');
}

function describeFinding(finding: Resolved) {
  const { id, severity, proven, title, confidence, accounts } = finding;
  return [
    `### ${id}. ${severity}${proven ? '' : ', unproven'}: ${plain(title)}`,
    `${plain(placeOf(finding))}, ${confidence} confidence`,
    accounts.map(describeAccount).join('\n'),
  ].join('\n\n');
}

export function reportOf(review: Review): string {
  const { verdict, subject, checks, checkOutput, findings } = review;
  const log = findings.map(({ id, title, status, note }) => `| ${id} | ${plain(title)} | ${status} | ${plain(note)} |`);
  const parts = [
    '# Review',
    `**Verdict: ${verdict}**`,
    plain(subject),
    tally(review),
    ...(findings.length > 0 ? ['## Findings', ...findings.map(describeFinding), '## Resolution log'] : []),
    findings.length > 0 && ['| | Finding | Status | Why |', '| --- | --- | --- | --- |', ...log].join('\n'),
    ...(checks === 'failed'
      ? ['## Checks', checkOutput.slice(-SHOWN_OUTPUT).replace(/\r\n?/g, '\n').replace(/^/gm, '    ')]
      : []),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** A few lines for a terminal or a gate. */
export function digestOfReview(review: Review, path: string): string {
  const standing = review.findings.filter(({ status }) => status !== 'fixed');
  const lines = standing.slice(0, LISTED).map((finding) => {
    const labels = [finding.severity, !finding.proven && 'unproven', finding.status === 'documented' && 'documented'];
    return `- ${finding.id} ${labels.filter(Boolean).join(', ')}: ${`${placeOf(finding)} ${finding.title}`.replace(/\s+/g, ' ')}`;
  });
  return [`Verdict: ${review.verdict}`, tally(review), ...lines, '', `The report is ${path}`].join('\n');
}
