import { consequencesIn } from '../../src/runs/consequences.ts';
import { compileProject } from '../support/compile.js';
import { agent, command, gate } from '../support/world.js';

const { program } = compileProject({
  workspace: 'worktree',
  loops: { repair: { max: 1, on: { redo: { goto: 'plan', reset: 'build' } } } },
  stages: [
    agent('plan'),
    { name: 'files', type: 'read_plan', file: '{artifact_dir}/plan.md' },
    agent('build'),
    command('check', 'true', { on: { fail: { goto: 'files', loop: 'repair' } } }),
    gate('ship', { on: { reject: { goto: 'files', needs_feedback: true } } }),
    { name: 'each', type: 'for_each', items: ['a'], stages: [gate('look')] },
  ],
});
const at = (id) => consequencesIn(program, id, []).map((each) => Object.values(each).filter(Boolean).join(' | '));

test('a choice names the stage that gets the feedback, and not one that hands it on', () =>
  expect(at('ship#2')).toEqual(['approve | goes on', 'reject | goes back to build | fails the run']));

test("a spent loop's choices say where each leads, and which sets work aside", () =>
  expect(at('check#2/repair#1')).toEqual([
    'retry | goes back to build',
    'waive | goes on',
    'abort | fails the run',
    'redo | goes back to plan, and sets the work aside',
  ]));

test("a gate in an item fails only its stage, and the engine's own gates are not described", () => {
  expect(at('each#1[1]/worktree:work#1/look#1')).toEqual(['approve | goes on', 'reject | fails the stage']);
  expect([at('run/budget#1'), at('check#1/again#1')]).toEqual([[], []]);
});
