import { isRecord } from '../program/own.ts';

export const SEVERITIES = ['blocker', 'major', 'minor', 'nit'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** One reviewer's account of a fault. */
export interface Account {
  reviewer: string;
  severity: Severity;
  title: string;
  file: string;
  line: number;
  entry_state: string;
  trigger: string;
  wrong_outcome: string;
  fix: string;
  /** What keeps it from being proven. */
  missing: string[];
}

/** A fault, with every account of it. Merging drops no reviewer's words. */
export interface Finding extends Pick<Account, 'severity' | 'title' | 'file' | 'line'> {
  id: string;
  proven: boolean;
  confidence: 'high' | 'medium' | 'low';
  accounts: Account[];
}

/** Gives the path from the project, if there is such a file and it has that line. */
export type Locate = (file: string, line: number) => string | undefined;

const EVIDENCE = ['entry_state', 'trigger', 'wrong_outcome'] as const;
const NEARBY_LINES = 5;
/** Of the shorter account's words, the share that the other must also have. */
const ALIKE = 0.35;
const SAYS_NOTHING = /^[\W_]*(?:n\/?a|none|unknown|unclear|tbd|todo|not applicable)?[\W_]*$/iu;

const rank = (severity: Severity) => SEVERITIES.indexOf(severity);
const textOf = (value: unknown) => (typeof value === 'string' ? value.trim() : '');

/** A severity that is not one of ours is taken for the worst. */
export function readAccount(reviewer: string, given: unknown, locate: Locate): Account {
  const value = isRecord(given) ? given : { title: given };
  const [, name = '', suffix] = /^(.*?)(?::(\d+)(?:[-:]\d+)?)?$/s.exec(textOf(value.file)) ?? [];
  const line = Number(value.line ?? suffix) || 0;
  const file = locate(name, line);
  const said = {
    entry_state: textOf(value.entry_state),
    trigger: textOf(value.trigger),
    wrong_outcome: textOf(value.wrong_outcome),
  };
  const lacking = EVIDENCE.filter((key) => !/[^\0-\x7f]/.test(said[key]) && SAYS_NOTHING.test(said[key]));
  return {
    reviewer,
    severity: SEVERITIES.find((each) => each === textOf(value.severity).toLowerCase()) ?? 'blocker',
    title: textOf(value.title) || said.wrong_outcome || 'Untitled',
    file: file ?? name,
    line,
    ...said,
    fix: textOf(value.fix),
    missing: [...lacking.map((key) => key.replace('_', ' ')), ...(file === undefined ? ['real file:line'] : [])],
  };
}

const wordsOf = ({ title, trigger, wrong_outcome }: Account) =>
  new Set(
    `${title} ${trigger} ${wrong_outcome}`
      .toLowerCase()
      .match(/[\p{L}\p{N}]{4,}/gu)
      ?.map((word) => word.slice(0, 5)),
  );

function areAlike(a: Account, b: Account) {
  if (a.file !== b.file || Math.abs(a.line - b.line) > NEARBY_LINES) return false;
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return a.title === b.title || shared >= Math.max(1, ALIKE * Math.min(ours.size, theirs.size));
}

const isProven = ({ missing }: Account) => missing.length === 0;
const compare = (a: string, b: string) => Number(a > b) - Number(a < b);

/** Worst first. The order in which the reviewers finished makes no difference. */
export function mergeAccounts(accounts: Account[]): Finding[] {
  const worstFirst = accounts.toSorted(
    (a, b) =>
      rank(a.severity) - rank(b.severity) ||
      Number(isProven(b)) - Number(isProven(a)) ||
      compare(a.file, b.file) ||
      a.line - b.line ||
      compare(JSON.stringify(a), JSON.stringify(b)),
  );
  const groups: [Account, ...Account[]][] = [];
  for (const account of worstFirst) {
    // What one reviewer has listed twice is two faults to that reviewer, and no agreement.
    const group = groups.find(
      (each) => areAlike(each[0], account) && each.every(({ reviewer }) => reviewer !== account.reviewer),
    );
    if (group) group.push(account);
    else groups.push([account]);
  }
  return groups.map((group, index) => {
    const [{ severity, title, file, line }] = group;
    const proven = group.some(isProven);
    const confidence = (['low', 'medium', 'high'] as const)[Number(proven) + Number(group.length > 1)] ?? 'low';
    return { id: `F${index + 1}`, severity, title, file, line, proven, confidence, accounts: group };
  });
}
