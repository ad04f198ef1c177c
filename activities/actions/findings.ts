import { readFileSync, realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { GatewalkError } from '../../src/program/errors.ts';
import { orNothing } from '../../src/program/or-nothing.ts';
import type { MergeFindingsSpec, ReviewReportSpec } from '../../src/program/specs.ts';
import { mergeAccounts, readAccount, type Finding, type Locate } from '../../src/reviews/findings.ts';
import { digestOfReview, reportOf } from '../../src/reviews/report.ts';
import { countsOf, verdictOn, withResolutions } from '../../src/reviews/verdict.ts';
import { isFile, readText } from '../../src/store/read-text.ts';
import { render, renderPath, renderValue, toText, valueAt } from '../../src/templates/render.ts';
import { outcomeOf, type Work } from '../process-step.ts';
import type { StepContext } from '../step-context.ts';
import { watchFiles } from '../step-files.ts';

/** A reviewer may name a file from the project, from the top of the repository, or in full. */
function locatorFor({ cwd, workspace }: StepContext): Locate {
  const top = workspace?.repository.root ?? cwd;
  const hasLine = (path: string, line: number) =>
    orNothing(
      () =>
        realpathSync(path).startsWith(join(realpathSync(top), '/')) &&
        line <= readText(path).trimEnd().split('\n').length,
    );
  return (file, line) => {
    const found = line >= 1 ? [resolve(cwd, file), resolve(top, file)].find((path) => hasLine(path, line)) : undefined;
    return found && relative(cwd, found);
  };
}

function listOf(value: unknown, what: string): unknown[] {
  if (Array.isArray(value)) return value;
  throw new GatewalkError(`${what} gave no list of findings, so there is no review to go by.`);
}

export const merge: Work<MergeFindingsSpec> = {
  label: () => 'merge the findings',
  async run(step) {
    const locate = locatorFor(step);
    const accounts = Object.entries(step.spec.from).flatMap(([reviewer, list]) =>
      listOf(renderValue(list, step.values), `"${reviewer}"`).map((given) => readAccount(reviewer, given, locate)),
    );
    const findings = mergeAccounts(accounts);
    const serious = findings.filter(({ severity }) => severity !== 'nit');
    const text = `Findings: ${findings.length}, of which ${findings.filter(({ proven }) => proven).length} proven.`;
    return { ending: await outcomeOf(step.store, 'pass', text, { findings, serious }) };
  },
};

export const report: Work<ReviewReportSpec> = {
  label: () => 'write the review',
  async run({ spec, values, cwd, dir, store, workspace }) {
    const merged = listOf(renderValue(spec.findings, values), 'The merge') as Finding[];
    const read = (path: string) => (isFile(resolve(cwd, path)) ? readFileSync(resolve(cwd, path), 'utf8') : '');
    const findings = withResolutions(merged, [renderValue(spec.resolutions, values)].flat(), read);
    const ofCheck = (name: string | undefined, key: string) => valueAt(values, ['stages', name ?? '', key]);
    const last = spec.checks.findLast((name) => ofCheck(name, 'outcome'));
    const checks = last === undefined ? 'not run' : ofCheck(last, 'outcome') === 'pass' ? 'passed' : 'failed';
    const { outcome, verdict } = verdictOn(findings, checks);
    const review = {
      verdict,
      findings,
      checks,
      checkOutput: toText(ofCheck(last, 'feedback')),
      subject: render(spec.subject, values),
    } as const;

    const path = resolve(cwd, renderPath(spec.output, values));
    // This also keeps the report that was there.
    const [before] = await Promise.all([workspace?.recentSnapshot(), watchFiles(dir, [path])]);
    await writeFile(path, reportOf(review));
    const ending = await outcomeOf(store, outcome, digestOfReview(review, path), {
      verdict,
      counts: countsOf(findings),
      path,
    });
    return {
      ending: { ...ending, findings: findings.map(({ id }) => id) },
      before: { tree: before },
      tree: await workspace?.snapshot(),
    };
  },
};
