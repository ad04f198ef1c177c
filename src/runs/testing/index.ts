import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { createSources, type Sources } from '../../pipeline/sources.ts';
import { readTestFile, type TestCase, type TestFile } from '../../pipeline/test-file.ts';
import { UsageError } from '../../program/errors.ts';
import { hasErrors, type Problem } from '../../program/problem.ts';
import { libraryPath } from '../../store/package.ts';
import { isFile } from '../../store/read-text.ts';
import { compileOnly, memoryStore } from '../inspect.ts';
import { findProject } from '../project.ts';
import { isPath, isTestFile } from '../request.ts';
import { playCase, type Played, type Subject } from './case.ts';
import { waysThrough } from './coverage.ts';
import { checkExpectedNames, mismatchesOf } from './expectations.ts';
import { partsOf, readScript } from './script.ts';

export type Failure = Problem & { expected?: string; actual?: string };
export type CaseResult = { name: string; passed: boolean; failures: Failure[] } & Pick<
  Played,
  'result' | 'path' | 'waivers'
>;

export interface FileResult {
  file: string;
  /** With any, no case was run. */
  problems: Problem[];
  cases: CaseResult[];
  /** The routes and choices that no case takes. */
  untaken: string[];
}

/** Runs test files, those in folders, or those of pipelines by name. With none named, those under the project's `pipelines`. */
export async function testPipelines(given: string[], project?: string): Promise<FileResult[]> {
  const projectDir = findProject(project);
  const folders = [join(projectDir, 'pipelines'), libraryPath('pipelines')];
  const byName = (path: string) =>
    existsSync(path) ? undefined : folders.map((folder) => join(folder, `${path}.test.yaml`)).find(isFile);
  const paths = given.length > 0 ? given.map((path) => byName(path) ?? path) : folders.slice(0, 1);
  const files = paths.flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile()) return resolve(path);
    const names = stats ? readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(isTestFile) : [];
    if (names.length === 0)
      throw new UsageError(`There is no test file at ${resolve(path)}. Write one as pipelines/NAME.test.yaml.`);
    return names.sort().map((name) => resolve(path, name));
  });
  return Promise.all([...new Set(files)].map((file) => runFile(file, projectDir)));
}

async function runFile(file: string, projectDir: string): Promise<FileResult> {
  const sources = createSources();
  const tests = readTestFile(file, sources);
  const inPipeline = new Map<string, Problem>();
  const subjects = new Map<string, Subject | undefined>();

  function subjectFor(
    { pipeline, variables: shared, at }: TestFile,
    { variables: own, headless, at: caseAt }: TestCase,
  ) {
    const request = {
      pipeline: isPath(pipeline) ? resolve(dirname(file), pipeline) : pipeline,
      projectDir,
      variables: { ...shared, ...own },
      headless,
    };
    const key = JSON.stringify(request);
    if (subjects.has(key)) return subjects.get(key);
    subjects.set(key, undefined);
    try {
      const { launch, compiled, problems } = compileOnly(request, { unbound: false, imagined: true });
      for (const problem of problems.filter(({ severity }) => severity === 'error'))
        inPipeline.set(JSON.stringify(problem), problem);
      if (compiled) {
        const store = memoryStore(compiled);
        subjects.set(key, { compiled, store, parts: partsOf(compiled.program, store), projectDir: launch.projectDir });
      } else caseAt.error('The pipeline cannot run as this case has it. A case gives its values under "variables".');
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      at.in('pipeline').error(error.message);
    }
    return subjects.get(key);
  }

  const ready = (tests?.cases ?? []).flatMap((each) => {
    const subject = tests && subjectFor(tests, each);
    if (!subject) return [];
    checkExpectedNames(each, subject);
    return { each, subject, shared: readScript(tests, subject.parts), own: readScript(each, subject.parts) };
  });
  const problems = [...inPipeline.values(), ...sources.problems()];
  if (hasErrors(problems)) return { file, problems, cases: [], untaken: [] };

  const taken = new Set<string>();

  const cases = ready.map(async ({ each, subject, shared, own }): Promise<CaseResult> => {
    const played = await playCase(subject, new Map([...shared, ...own]), each.headless);
    for (const way of played.ways) taken.add(way);
    const mismatches = mismatchesOf(each, own, played);
    const failures = mismatches.flatMap(({ at, message, ...values }) =>
      reported(sources, () => at.error(message)).map((problem) => ({ ...problem, ...values })),
    );
    const { result, path, waivers } = played;
    return { name: each.name, passed: mismatches.length === 0, result, path, waivers, failures };
  });
  const results = await Promise.all(cases);
  const ways = new Set(
    [...subjects.values()].flatMap((subject) => (subject ? waysThrough(subject.compiled.program) : [])),
  );
  return { file, problems: [], cases: results, untaken: [...ways].filter((way) => !taken.has(way)) };
}

/** The problems that `report` adds, with their lines. */
function reported(sources: Sources, report: () => void) {
  const before = new Set(sources.problems());
  report();
  return sources.problems().filter((problem) => !before.has(problem));
}
