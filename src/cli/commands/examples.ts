import { UsageError } from '../../program/errors.ts';
import { copyExamples, listLibrary } from '../../runs/examples.ts';
import type { Target } from '../../runs/init.ts';
import { exitCodeOf, printChanges, printPairs } from '../format-changes.ts';
import type { Reporting } from '../options.ts';
import { printJson, stdout } from '../terminal.ts';

function list({ json }: Reporting) {
  const library = listLibrary();
  if (json) return printJson(library);
  for (const [heading, entries] of Object.entries({ Pipelines: library.pipelines, Agents: library.agents })) {
    printPairs(
      heading,
      entries.map(({ name, description }) => [name, description]),
    );
    stdout.line();
  }
  stdout.line('These work as they are. To change one, copy it here: gatewalk examples NAME');
}

export function examples(names: string[], options: Reporting & Target & { list?: boolean }) {
  if (options.list && names.length > 0) throw new UsageError('--list shows the whole library, and takes no names.');
  if (options.list) return list(options);
  const result = copyExamples(names, options);
  if (options.json) printJson(result);
  else {
    printChanges(result);
    if (!result.dryRun)
      stdout.line(
        "\nThe copies are now used in place of the library's. After a change: gatewalk check, and gatewalk test",
      );
  }
  return exitCodeOf(result.files);
}
