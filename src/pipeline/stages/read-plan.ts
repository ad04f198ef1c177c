import { resolve } from 'node:path';
import { planToRun } from '../../plans/plan-to-run.ts';
import { problemAt } from '../../program/problem.ts';
import type { PlanSpec } from '../../program/specs.ts';
import { pathsIn } from '../../templates/parse.ts';
import type { Compilation } from '../compilation.ts';
import { filled, flag, wrote } from '../fields.ts';
import { actionNode } from '../steps.ts';
import type { At } from '../yaml-file.ts';
import { stageType } from './stage-type.ts';

export const readPlanStage = stageType(
  {
    file: filled.optional().describe('The plan.'),
    committed: flag
      .default(false)
      .describe('Read it at launch, and refuse it unless it is committed. Its commands can then be run.'),
  },
  (stage, { value, at }, compilation) => {
    if (!wrote(value, 'file')) at.in('type').error('This stage needs the "file" of a plan.');
    const commands: string[] = [];
    return {
      outcomes: ['pass', 'fail'],
      outputs: ['tasks', 'files', 'title', 'context', 'name'],
      commands: stage.committed ? commands : undefined,
      build(scope) {
        if (stage.file === undefined) return undefined;
        const where = at.in('file');
        const file = stage.committed ? scope.path(stage.file, where) : scope.input(stage.file, where);
        const path = scope.known(file);
        if (stage.committed && pathsIn(file).some(([root]) => root !== 'var' && root !== 'place'))
          where.error('A committed plan is read at launch, so its file must be known then.');
        const frozen = stage.committed && path !== undefined ? readCommitted(path, where, compilation) : undefined;
        commands.push(...(frozen?.commands ?? []));
        const spec: PlanSpec = { kind: 'read_plan', file, text: frozen?.text };
        return { ...actionNode(compilation, spec, scope.reads()), relays: true };
      },
    };
  },
);

function readCommitted(path: string, at: At, { host, sources, projectDir }: Compilation) {
  const file = resolve(projectDir, path);
  const text = host && sources.read(file, at);
  if (!host || text === undefined) return undefined;
  if (!host.isCommitted(file)) {
    const message =
      'This plan is not committed as it is now. Commit it, so that the run and its reviewers hold the work to one plan.';
    sources.add([{ severity: 'error', message, ...problemAt(file, text, 0, text.length) }]);
  }
  const { problems, outputs } = planToRun(text, file, projectDir);
  sources.add(problems);
  return { text, commands: outputs.tasks.flatMap(({ id, verify }) => (verify ? `task ${id}: ${verify}` : [])) };
}
