import { counted } from '../../program/wording.ts';
import { testPipelines, type CaseResult } from '../../runs/testing/index.ts';
import { printProblems, shortPath } from '../format-problems.ts';
import type { Reporting } from '../options.ts';
import { inert, printJson, stderr, stdout } from '../terminal.ts';

export async function test(given: string[], options: Reporting & { projectDir?: string; coverage?: boolean }) {
  const files = await testPipelines(given, options.projectDir);
  const cases = files.flatMap((file) => file.cases);
  const failed = cases.filter(({ passed }) => !passed).length;
  const invalid = files.filter(({ problems }) => problems.length > 0).length;
  const untaken = options.coverage ? files.flatMap((file) => file.untaken).length : 0;
  const code = invalid > 0 ? 2 : failed + untaken > 0 ? 1 : 0;
  if (options.json) {
    printJson({ passed: code === 0, files });
    return code;
  }
  for (const file of files) {
    printProblems(stderr, file.problems);
    if (file.cases.length > 0) stdout.line(stdout.paint('bold', shortPath(file.file)));
    for (const each of file.cases) printCase(each);
    for (const way of options.coverage ? file.untaken : [])
      stdout.line(`${stdout.paint('red', '✗')} No case takes ${inert(way)}`);
  }
  const unread = invalid > 0 ? `, ${counted(invalid, 'invalid file')}` : '';
  stdout.line(
    `${cases.length - failed} passed, ${failed} failed${unread}${untaken > 0 ? `, ${untaken} not covered` : ''}`,
  );
  return code;
}

function printCase({ name, passed, failures }: CaseResult) {
  stdout.line(`${passed ? stdout.paint('green', '✓') : stdout.paint('red', '✗')} ${inert(name)}`);
  for (const { expected, actual, ...problem } of failures) {
    printProblems(stdout, [problem]);
    for (const [label, text] of Object.entries({ expected, actual })) {
      if (text === undefined) continue;
      stdout.line(
        `${stdout.paint('dim', `${label}:`.padStart(11))} ${inert(text).replace(/\n(?=.)/g, `\n${' '.repeat(12)}`)}`,
      );
    }
  }
}
