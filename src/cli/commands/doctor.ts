import { examine } from '../../runs/doctor.ts';
import { marked } from '../format-run.ts';
import { connect, type Reporting } from '../options.ts';
import { inert, printJson, stdout } from '../terminal.ts';

const MARKS = { ok: 'passed', warning: 'setback', error: 'failed' } as const;

export async function doctor({ json }: Reporting) {
  const findings = await examine(await connect());
  if (json) printJson(findings);
  else
    for (const { name, status, message } of findings)
      stdout.line(
        `${marked(stdout, MARKS[status])} ${name.padEnd(9)} ${inert(message).replaceAll('\n', `\n${' '.repeat(14)}`)}`,
      );
  return findings.some(({ status }) => status === 'error') ? 1 : 0;
}
