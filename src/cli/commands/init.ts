import { initProject, type InitResult, type Target } from '../../runs/init.ts';
import { exitCodeOf, printChanges, printPairs } from '../format-changes.ts';
import type { Reporting } from '../options.ts';
import { printJson, stdout } from '../terminal.ts';

function rowsOf({ checks, base, setup, copy }: InitResult['detected']) {
  const rows = Object.entries(checks).map(([name, script]): [string, string] => [`check ${name}`, script]);
  if (rows.length === 0) rows.push(['checks', 'None. Work is tested only by those that the configuration names.']);
  if (base) rows.push(['base', `${base.branch} (${base.why})`]);
  if (setup) rows.push(['set-up', setup]);
  if (copy.length > 0) rows.push(['to copy', copy.join(', ')]);
  return rows;
}

export async function init(options: Reporting & Target) {
  const result = await initProject(options);
  if (options.json) printJson(result);
  else {
    printPairs('Found', rowsOf(result.detected));
    stdout.line();
    printChanges(result);
    if (!result.dryRun) {
      stdout.line();
      printPairs(
        options.projectDir ? `Next, in ${result.projectDir}` : 'Next',
        result.next.map(({ command, why }) => [command, why]),
      );
    }
  }
  return exitCodeOf(result.files);
}
