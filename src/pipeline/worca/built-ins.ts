/** One of worca's nine stages. Its work is done by the stage of the same name in the library's `flow`. */
export interface BuiltIn {
  /** Off unless the flow or the settings turn it on. */
  isOptIn?: boolean;
  isPost?: boolean;
  /** worca's name for its agent, and the library's. */
  agent?: [worca: string, library: string];
  block?: string;
  /** Each trigger, with the outcome that fires it. `next_bead` has none: the stage takes all its tasks by itself. */
  triggers?: Record<string, string | undefined>;
  /** Each output, with the names that hold it here. The first that has a value is taken. */
  outputs: Record<string, string[]>;
  /** The older flat names, each with the output that it stands for. */
  aliases?: Record<string, string>;
}

const same = (...names: string[]) => Object.fromEntries(names.map((name) => [name, name]));
const ofAllTasks = (field: string) => [`one-pass.${field}`, `each-task.items.*.build-task.${field}`];

export const BUILT_INS: Record<string, BuiltIn> = {
  preflight: { outputs: {} },
  plan: {
    agent: ['planner', 'planner'],
    block: 'plan',
    outputs: { approach: ['plan.approach'], tasks_outline: ['plan.tasks_outline'], file_content: ['plan.summary'] },
    aliases: { plan_approach: 'approach', plan_tasks_outline: 'tasks_outline', plan_file_content: 'file_content' },
  },
  plan_review: {
    isOptIn: true,
    agent: ['plan_reviewer', 'plan-reviewer'],
    block: 'plan-review',
    triggers: { plan_review_revise: 'revise' },
    outputs: {
      issues: ['plan_review.issues'],
      critical_issues: ['plan_review.issues'],
      unresolved_issues: ['plan_review.issues'],
    },
    aliases: {
      plan_review_issues: 'critical_issues',
      plan_review_history: 'history',
      plan_revision_mode: 'revision_mode',
      unresolved_plan_issues: 'unresolved_issues',
    },
  },
  coordinate: {
    agent: ['coordinator', 'coordinator'],
    block: 'coordinate',
    outputs: { beads_ids: ['coordinate.tasks.*.id'], dependency_graph: ['coordinate.tasks'] },
    aliases: same('beads_ids', 'dependency_graph'),
  },
  implement: {
    agent: ['implementer', 'implementer'],
    block: 'implement',
    triggers: { next_bead: undefined },
    outputs: {
      files_changed: ofAllTasks('files_changed'),
      tests_added: ofAllTasks('tests_added'),
      all_files_changed: ofAllTasks('files_changed').toReversed(),
      all_tests_added: ofAllTasks('tests_added').toReversed(),
    },
    aliases: same('files_changed', 'tests_added', 'all_files_changed', 'all_tests_added'),
  },
  test: {
    triggers: { test_failure: 'fail' },
    outputs: { passed: ['test.passed'], coverage_pct: [], proof_artifacts: [], failures: ['test.failures'] },
    aliases: {
      test_passed: 'passed',
      test_coverage: 'coverage_pct',
      proof_artifacts: 'proof_artifacts',
      test_failures: 'failures',
      test_failure_history: 'failure_history',
    },
  },
  review: {
    agent: ['reviewer', 'code-reviewer'],
    block: 'review',
    triggers: { review_changes: 'request_changes', restart_planning: 'restart_planning' },
    outputs: { issues: ['review.issues'], critical_issues: ['review.issues'] },
    aliases: { review_issues: 'critical_issues', review_history: 'history' },
  },
  pr: { outputs: {} },
  learn: { isOptIn: true, isPost: true, agent: ['learner', 'learner'], block: 'learn', outputs: {} },
};

/** worca's own guards keep these agents from changing the project. */
export const READ_ONLY_AGENTS = ['planner', 'plan_reviewer', 'coordinator', 'tester', 'reviewer'];
export const BUILT_IN_AGENTS = [...READ_ONLY_AGENTS, 'plan_editor', 'implementer', 'guardian', 'learner'];
export const BUILT_IN_LOOPS = ['implement_test', 'pr_changes', 'restart_planning', 'plan_review', 'bead_iteration'];
