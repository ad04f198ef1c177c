// The parts of a review that are the engine's work, and no model's.
import type { ChangesSpec, MergeFindingsSpec, ReviewReportSpec } from '../../program/specs.ts';
import { count, filled, flag, list, text, wrote } from '../fields.ts';
import { countOrVariable, knownCount } from '../known-count.ts';
import { scriptOfCheck } from '../project-checks.ts';
import { actionNode } from '../steps.ts';
import { stageType } from './stage-type.ts';

const FILES = count(1, 1_000_000);

export const readChanges = stageType(
  {
    base: text.default('').describe('What to compare with. Default: "base" in gatewalk.yaml, or else the main branch.'),
    exclude: list(filled).default([]).describe('Globs of files to leave out.'),
    max_files: countOrVariable(FILES).optional().describe('Fail if more files than this have changed.'),
    required: flag.default(false).describe('Fail if nothing has changed.'),
  },
  (stage, { at }, compilation) => ({
    outcomes: ['pass', 'fail'],
    outputs: ['files', 'patch', 'base', 'findings'],
    build(scope) {
      const spec: ChangesSpec = {
        kind: 'read_changes',
        base: scope.path(stage.base, at.in('base')),
        exclude: stage.exclude.map((glob, index) => scope.path(glob, at.in('exclude', index))),
        maxFiles: knownCount(stage.max_files, FILES, at.in('max_files'), scope),
        required: stage.required,
        patchFile: [...scope.stageDir, '/changes.patch'],
      };
      return actionNode(compilation, spec, scope.reads());
    },
  }),
);

export const mergeFindings = stageType(
  { from: list(filled).default([]).describe('The stages whose results have "findings".') },
  (stage, { at }, compilation) => {
    if (stage.from.length === 0) at.in('type').error('This stage needs "from": the stages whose findings it merges.');
    return {
      outcomes: ['pass'],
      outputs: ['findings', 'serious'],
      build(scope) {
        const lists = stage.from.map((name, index) => {
          const where = at.in('from', index);
          return [name, scope.stage(name, where) ? scope.reference(`stages.${name}.findings`, where) : []];
        });
        const spec: MergeFindingsSpec = { kind: 'merge_findings', from: Object.fromEntries(lists) };
        return actionNode(compilation, spec, scope.reads());
      },
    };
  },
);

export const confirmFix = stageType(
  {
    fix: filled.optional().describe('The stage that made the fix.'),
    tests: filled.optional().describe("The files of the fix's regression test."),
    check: filled.default('all').describe('The check that runs the tests. Default: all.'),
  },
  (stage, { value, at }, compilation) => {
    if (!wrote(value, 'fix') || !wrote(value, 'tests'))
      at.in('type').error('This stage needs "fix", the stage that made it, and the files of its "tests".');
    const { script, lack } = scriptOfCheck(stage.check, at.in('check'), compilation);
    return {
      outcomes: ['pass', 'fail', 'unconfirmed'],
      outputs: [],
      lack,
      build(scope) {
        if (!stage.fix || !stage.tests || !scope.stage(stage.fix, at.in('fix')) || !script) return undefined;
        const [fix, tests] = [scope.qualified(stage.fix), scope.reference(stage.tests, at.in('tests'))];
        return actionNode(compilation, { kind: 'confirm_fix', fix, tests, script }, [...scope.reads(), fix]);
      },
    };
  },
);

export const reviewReport = stageType(
  {
    findings: filled.optional().describe('The findings of a merge_findings stage.'),
    resolutions: filled.optional().describe('The items of a for_each over those findings.'),
    checks: list(filled)
      .default([])
      .describe('Command stages. If the last of them that ran has failed, the verdict is Block.'),
    subject: text.default('').describe('A line that says what was reviewed.'),
    output: filled
      .default('{artifact_dir}/review.md')
      .describe('The file for the report. Default: review.md among the artifacts.'),
  },
  (stage, { value, at }, compilation) => {
    if (!wrote(value, 'findings')) at.in('type').error('This stage needs the "findings" of a merge_findings stage.');
    return {
      outcomes: ['approve', 'request_changes', 'block'],
      outputs: ['verdict', 'counts', 'path'],
      access: 'writes',
      mentions: [stage.output],
      build(scope) {
        const reference = (key: 'findings' | 'resolutions') =>
          stage[key] ? scope.reference(stage[key], at.in(key)) : [];
        const checks = stage.checks
          .filter((name, index) => scope.stage(name, at.in('checks', index)))
          .map(scope.qualified);
        const spec: ReviewReportSpec = {
          kind: 'review_report',
          findings: reference('findings'),
          resolutions: reference('resolutions'),
          checks,
          subject: scope.prose(stage.subject, at.in('subject')),
          output: scope.path(stage.output, at.in('output')),
        };
        return actionNode(compilation, spec, [...scope.reads(), ...checks]);
      },
    };
  },
);
