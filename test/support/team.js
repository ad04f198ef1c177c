// A sample repository, and a model that plays the library's agents on it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, structured } from './model.js';
import { ROOT } from './tools.js';

const testOf = (name, assertion) =>
  `import assert from 'node:assert';\nimport test from 'node:test';\nimport { ${name} } from './${name}.mjs';\ntest('${name}', () => assert(${assertion}));\n`;

export const SAMPLE = {
  'total.mjs': 'export const total = (prices) => prices.reduce((sum, price) => sum + price);\n',
  'total.test.mjs': testOf('total', 'total([1, 2]) === 3'),
};
export const CONFIGURED = {
  ...SAMPLE,
  'gatewalk.yaml': { checks: { test: 'node --test', syntax: 'node --check total.mjs' } },
};

const writing = (files) =>
  bash(
    Object.entries(files)
      .map(([path, text]) => `cat > ${path} <<'END'\n${text}\nEND`)
      .join('\n'),
  );

/** An agent that writes the files, and then gives the reply. */
export const builds = (files, reply) => (request) => (/^# Task/m.test(request.last) ? writing(files) : reply);
export const moduleOf = (name) => ({
  [`${name}.mjs`]: `export const ${name} = 1;`,
  [`${name}.test.mjs`]: testOf(name, `${name} === 1`),
});
export const EMPTY_TOTAL_FIX = {
  'total.mjs': 'export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);',
  'empty.test.mjs': testOf('total', 'total([]) === 0'),
};
export const EMPTY_TOTAL = {
  severity: 'blocker',
  title: 'total throws on an empty basket',
  file: 'total.mjs',
  line: 1,
  entry_state: 'A basket with no items',
  trigger: 'total([])',
  wrong_outcome: 'It throws, and should give 0',
};

export const planFor = (...files) =>
  `## Goal\n\nAdd it.\n\n## Files\n\n${files.map((file) => `- \`${file}\``).join('\n')}\n`;

/** An SDD plan with a task for each name, which is to add that module. */
export const sddPlan = (names, more = () => ({})) =>
  [
    '# Plan: Add modules\n\n## Objective\n\nEach exports one.\n\n## Tasks',
    ...names.map((name, index) => {
      const { stack = 'JavaScript', needs = 'None' } = more(name);
      return `### Task ${index + 1}: Add ${name}

**Stack:** ${stack}

#### Context Brief

| Field | Value |
|---|---|
| **Affected files** | \`${name}.mjs\`, \`${name}.test.mjs\` |
| **Preconditions** | ${needs} |
| **Verification command** | \`node ${name}.test.mjs\` |

#### Rollback Strategy

| Scenario | Rollback Action |
|---|---|
| It breaks | Delete the files |`;
    }),
  ].join('\n\n');

const wants = ({ body }, field) =>
  JSON.stringify(body.tools?.find(({ name }) => name === 'StructuredOutput') ?? '').includes(`"${field}"`);
const findings = () => structured({ findings: [] });

function implement(request) {
  const name = /(?:Task \d+: Add|title: Add) (\w+)/.exec(request.all)?.[1] ?? 'limit';
  const done = wants(request, 'report')
    ? structured({ outcome: 'pass', report: `Added ${name}.` })
    : wants(request, 'notes')
      ? structured({ outcome: 'pass', notes: 'Done.', files_changed: [`${name}.mjs`] })
      : 'IMPLEMENTATION COMPLETE';
  return builds(moduleOf(name), done)(request);
}

const USUAL = {
  triage: () => structured({ trivial: false, areas: ['How are totals made?', 'How are tests run?'] }),
  explorer: () => 'Totals are in total.mjs:1.',
  planner: (request) => {
    if (wants(request, 'approach'))
      return structured({
        approach: 'Two modules.',
        tasks_outline: [{ title: 'Add', description: 'Both.' }],
        test_strategy: 'Unit.',
      });
    return request.all.includes('Context Brief') ? sddPlan(['limit', 'quota']) : planFor('limit.mjs', 'limit.test.mjs');
  },
  'plan-reviewer': (request) =>
    wants(request, 'issues') ? structured({ outcome: 'approve', issues: [] }) : 'VERDICT: APPROVED',
  coordinator: () =>
    structured({
      tasks: ['limit', 'quota'].map((id) => ({
        id,
        title: `Add ${id}`,
        description: 'One.',
        files: Object.keys(moduleOf(id)),
        depends_on: [],
      })),
    }),
  implementer: implement,
  'test-writer': () => 'The tests are complete.',
  'impl-reviewer': () => 'VERDICT: PASS',
  'spec-reviewer': () => structured({ outcome: 'pass', criteria: [], findings: [] }),
  'code-reviewer': (request) => {
    if (wants(request, 'assessment')) return structured({ outcome: 'approve', assessment: 'Sound.', issues: [] });
    if (wants(request, 'outcome')) return structured({ outcome: 'approve', findings: [] });
    return wants(request, 'findings') ? findings() : 'VERDICT: PASS';
  },
  'security-reviewer': findings,
  'qa-engineer': findings,
  'completion-checker': () => 'VERDICT: FINISHED',
  'fact-finder': () => 'It allows ten calls a second.',
  learner: (request) =>
    structured(
      wants(request, 'rule')
        ? { rule: 'Give `reduce` a first value; $(it) throws without.', reason: 'It threw.' }
        : { run_summary: 'It went well.', observations: [], suggestions: [] },
    ),
  'dead-code': () => '**Unused**\n\nNone',
  'pr-summarizer': () => '**What**\n\nIt adds a limit.',
};

const roles = readdirSync(join(ROOT, 'library/agents'))
  .filter((file) => file.replace('.md', '') in USUAL)
  .map((file) => [
    file.replace('.md', ''),
    /\n---\n\n(.{60})/.exec(readFileSync(join(ROOT, 'library/agents', file), 'utf8'))[1],
  ]);

export const agentOf = ({ system }) =>
  roles.find(([, start]) => system.includes(start))?.[0] ?? /You are (\S+)\.$/m.exec(system.slice(-200))?.[1];

/** The requests that begin a dispatch of that agent. */
export const dispatches = ({ requests }, agent) =>
  requests.filter((request) => agentOf(request) === agent && /^# Task/m.test(request.last));

/** Each agent does sound work, unless it is given a part. A part is given the request, and what the agent would usually do. */
export const team =
  (parts = {}) =>
  (request) => {
    const usual = () => USUAL[agentOf(request)](request);
    return parts[agentOf(request)]?.(request, usual) ?? usual();
  };
