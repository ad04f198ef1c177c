import type { Task } from '../../program/program.ts';
import type { CommitSpec, PullRequestSpec } from '../../program/specs.ts';
import type { Compilation, StageScope } from '../compilation.ts';
import { filled, flag, list } from '../fields.ts';
import { actionNode } from '../steps.ts';
import type { At } from '../yaml-file.ts';
import { stageType } from './stage-type.ts';

const RETRIES = 3;
const OUTCOMES = ['pass', 'stale', 'fail'];

function action(spec: CommitSpec | PullRequestSpec, scope: StageScope, compilation: Compilation): Task {
  const reads = new Set([...scope.reads(), ...spec.requires, ...(spec.kind === 'pr' ? spec.commits : [])]);
  return { ...actionNode(compilation, spec, [...reads]), retries: RETRIES };
}

/** Nothing is demanded of checks that the project does not have. */
function checkRequires(requires: string[], at: At, scope: StageScope) {
  return requires
    .filter((name, index) => {
      const stage = scope.stage(name, at.in(index));
      const why =
        stage &&
        [stage, ...scope.inside(name)].map((each) => each.cannotVouch?.(scope.inside(each.name))).find(Boolean);
      if (why) at.in(index).error(`This would always be stale: ${why}`);
      else if (stage?.common.when)
        at.in(index).warn(`"${name}" has a condition. Whenever it is skipped, this stage is stale.`);
      return !stage?.lack;
    })
    .map(scope.qualified);
}

const textOr = (text: string | undefined, at: At, scope: StageScope) =>
  scope.prose(text ?? (scope.isVariable('task') ? '{task}' : '{pipeline_name}'), at);

export const commit = stageType(
  {
    message: filled.optional().describe("The commit's message, as a template. Default: the task."),
    requires: list(filled).default([]),
    allow_empty: flag
      .default(true)
      .describe('With false, a run that has changed nothing ends in "empty". Default: true.'),
  },
  (stage, { at, around }, compilation) => ({
    access: 'ships',
    outcomes: stage.allow_empty ? OUTCOMES : [...OUTCOMES, 'empty'],
    outputs: ['commit', 'parent', 'branch'],
    build(scope) {
      // The file that includes this one cannot see that it commits.
      if (compilation.prefix && around.isConcurrent)
        at.in('type').error('An included pipeline that commits cannot run beside other work.');
      const requires = checkRequires(stage.requires, at.in('requires'), scope);
      return action(
        {
          kind: 'commit',
          message: textOr(stage.message, at.in('message'), scope),
          requires,
          allowEmpty: stage.allow_empty,
        },
        scope,
        compilation,
      );
    },
  }),
);

export const pullRequest = stageType(
  {
    title: filled.optional().describe("The pull request's title, as a template. Default: the task."),
    body: filled.optional().describe("The pull request's description, as a template."),
    draft: flag.default(false).describe('Open it as a draft.'),
    optional: flag.default(false).describe('Skip the stage where there is no remote, or no gh.'),
    requires: list(filled).default([]),
  },
  (stage, { at }, compilation) => {
    const obstacle = compilation.host?.cannotPublish(compilation.config.remote);
    return {
      access: 'ships',
      outcomes: OUTCOMES,
      outputs: ['url'],
      lack:
        stage.optional && obstacle
          ? `The run will end in a commit and open no pull request, as ${obstacle.why}.`
          : undefined,
      build(scope) {
        if (obstacle && !scope.isOff)
          at.in('type').error(`No pull request can be opened, as ${obstacle.why}. ${obstacle.fix}`);
        const commits = scope.earlier().flatMap(({ name, type }) => (type === 'commit' ? scope.qualified(name) : []));
        if (commits.length === 0) at.in('type').error('A pull request needs a "commit" stage before it.');
        const requires = checkRequires(stage.requires, at.in('requires'), scope);
        const [title, body] = [
          textOr(stage.title, at.in('title'), scope),
          scope.prose(stage.body ?? '', at.in('body')),
        ];
        return action({ kind: 'pr', title, body, draft: stage.draft, commits, requires }, scope, compilation);
      },
    };
  },
);
