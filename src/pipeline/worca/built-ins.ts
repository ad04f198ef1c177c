import type { Written } from '../compilation.ts';
import type { Entry, FlowContext } from './context.ts';

export interface BuiltIn {
  /** Off unless the flow or the settings turn it on. */
  isOptIn?: boolean;
  isPost?: boolean;
  outputs: string[];
  /** The older flat names, each with the output that it stands for. */
  aliases?: Record<string, string>;
  /** Gives the plain stage that does its work. One without this can only be disabled. */
  translate?: (entry: Entry, context: FlowContext) => Written;
}

const same = (...names: string[]) => Object.fromEntries(names.map((name) => [name, name]));

export const BUILT_INS: Record<string, BuiltIn> = {
  preflight: { outputs: [] },
  plan: {
    outputs: ['approach', 'tasks_outline'],
    aliases: { plan_approach: 'approach', plan_tasks_outline: 'tasks_outline', plan_file_content: 'file_content' },
  },
  plan_review: {
    isOptIn: true,
    outputs: ['issues'],
    aliases: {
      plan_review_issues: 'critical_issues',
      plan_review_history: 'history',
      plan_revision_mode: 'revision_mode',
      unresolved_plan_issues: 'unresolved_issues',
    },
  },
  coordinate: { outputs: ['beads_ids', 'dependency_graph'], aliases: same('beads_ids', 'dependency_graph') },
  implement: {
    outputs: ['files_changed', 'tests_added'],
    aliases: same('files_changed', 'tests_added', 'all_files_changed', 'all_tests_added'),
  },
  test: {
    outputs: ['passed', 'coverage_pct', 'proof_artifacts'],
    aliases: {
      test_passed: 'passed',
      test_coverage: 'coverage_pct',
      proof_artifacts: 'proof_artifacts',
      test_failures: 'failures',
      test_failure_history: 'failure_history',
    },
  },
  review: { outputs: ['issues'], aliases: { review_issues: 'critical_issues', review_history: 'history' } },
  pr: { outputs: [] },
  learn: { isOptIn: true, isPost: true, outputs: [] },
};

/** worca's own guards keep these agents from changing the project. */
export const READ_ONLY_AGENTS = ['planner', 'plan_reviewer', 'coordinator', 'tester', 'reviewer'];
export const BUILT_IN_AGENTS = [...READ_ONLY_AGENTS, 'plan_editor', 'implementer', 'guardian', 'learner'];
export const BUILT_IN_LOOPS = ['implement_test', 'pr_changes', 'restart_planning', 'plan_review', 'bead_iteration'];

export const ONLY_CUSTOM = 'Only custom stages run in Gatewalk yet';
