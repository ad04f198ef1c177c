import { isRecord } from '../program/own.ts';
import { SEVERITIES, type Finding, type Severity } from './findings.ts';

export interface Resolution {
  status: 'fixed' | 'documented' | 'open';
  note: string;
}

export type Resolved = Finding & Resolution;
export type Checks = 'passed' | 'failed' | 'not run';

const part = (value: unknown, key: string) => (isRecord(value) && isRecord(value[key]) ? value[key] : {});
const textOf = (value: unknown) => (typeof value === 'string' ? value : '');

/** The lines that a fix added to a test file. */
type Pin = { path: string; lines: string[] };

/** A later test may well add to an import. */
const stands = ({ lines }: Pin, text: string) =>
  lines.every((line) => text.includes(line) || /^(?:import|from|use|using|#include)\b|\brequire\(/.test(line));

/** `items` are those of a for-each over the findings. A fix counts only if its stage `proof` has passed, and its test still stands. */
export function withResolutions(findings: Finding[], items: unknown[], read: (path: string) => string): Resolved[] {
  const byId = new Map(items.map((item) => [part(item, 'item').id, item]));
  return findings.map((finding) => {
    const [fix, proof] = [part(byId.get(finding.id), 'fix'), part(byId.get(finding.id), 'proof')];
    const note = textOf(fix.note);
    if (fix.resolution !== 'fixed')
      return { ...finding, status: fix.resolution === 'documented' ? 'documented' : 'open', note };
    const changed = ((proof.pins ?? []) as Pin[]).find((pin) => !stands(pin, read(pin.path)));
    const said = changed ? `Its test in ${changed.path} has since been changed.` : textOf(proof.summary).split('\n')[0];
    return proof.status === 'passed' && !changed
      ? { ...finding, status: 'fixed', note: `${note} ${said}`.trim() }
      : { ...finding, status: 'open', note: `A fix was made, and is not confirmed. ${said} ${note}`.trim() };
  });
}

/** Only a confirmed fix takes a finding out of the verdict. One that is unproven weighs a severity less. */
export function verdictOn(findings: Resolved[], checks: Checks) {
  const standing = findings.filter(({ status }) => status !== 'fixed');
  const worst = Math.min(...standing.map(({ severity, proven }) => SEVERITIES.indexOf(severity) + (proven ? 0 : 1)));
  if (checks === 'failed' || worst === 0) return { outcome: 'block', verdict: 'Block' };
  if (worst === 1) return { outcome: 'request_changes', verdict: 'Request changes' };
  return { outcome: 'approve', verdict: standing.length > 0 ? 'Approve with comments' : 'Approve' };
}

export const countsOf = (findings: Finding[]) =>
  Object.fromEntries(
    SEVERITIES.map((each) => [each, findings.filter(({ severity }) => severity === each).length]),
  ) as Record<Severity, number>;
