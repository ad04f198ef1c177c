import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { openTasks, readPlan } from '../../src/plans/read-plan.ts';
import { inspectPlan, planTemplate } from '../../src/runs/plan.ts';
import { planItems } from '../../src/templates/items.ts';

const FOLDER = 'test/fixtures/plans';
const sample = (name) => readFileSync(`${FOLDER}/${name}`, 'utf8');
const read = (text) => readPlan(text, 'plan.md');
const column = (tasks, key) => Object.fromEntries(tasks.map((task) => [task.id, task[key]]));
const needsOf = (text) => column(read(text).tasks, 'depends_on');
const messages = (text) => read(text).problems.map(({ severity, message }) => `${severity}: ${message}`);

const sddTask = (id, { files = `src/t${id}.ts`, needs = 'None', more = '' } = {}) => `### Task ${id}: Part ${id}

#### Context Brief

| Field | Value |
|---|---|
| **Affected files** | ${files} |
| **Preconditions** | ${needs} |
| **Verification command** | \`make test\` |
${more}

**Rollback:** revert it

`;
const sdd = (...tasks) => tasks.map((task, index) => sddTask(index + 1, task)).join('');

describe('an SDD plan', () => {
  const plan = read(sample('sdd.md'));

  test('is read in every way of writing a brief', () => {
    expect(plan).toMatchObject({ format: 'sdd', title: 'Book loans', problems: [] });
    expect(plan.tasks).toMatchObject([
      { id: '1', title: 'Store loans', done: true, line: 13 },
      {
        files: ['api/src/loans.controller.ts', 'api/src/app.module.ts'],
        depends_on: ['1'],
        done: false,
        stack: 'nestjs',
        verify: 'npm test -- loans | cat',
      },
      {
        files: ['mobile/lib/due.dart', 'mobile/pubspec.yaml', 'mobile/pubspec.lock'],
        depends_on: ['1'],
        stack: 'flutter',
        verify: 'flutter test test/due_test.dart',
      },
      { id: '4', done: true },
      { depends_on: ['2', '3'], stack: 'general', verify: 'npm run lint:docs && npm run links' },
    ]);
  });

  test('gives each task its own text, and all of them the objective', () => {
    expect(plan.tasks[2].text).toMatch(/^### Task 3[^]*Overdue books come first$/);
    expect(plan.tasks[4].text).toMatch(/Delete the page\.$/);
    expect(plan.context).toMatch(/see when it is due\.$/);
  });

  test.each([
    ['Tasks 1 and 2 complete', ['1', '2']],
    ['Tasks 1-3 merged', ['1', '2', '3']],
    ['Task 1 - 3 tables exist', ['1']],
    ['Task 1 complete; independent of Task 2', ['1']],
    ['Does not depend on Task 2', []],
    ['The previous task is complete', ['3']],
    ['All previous tasks', ['1', '2', '3']],
    ['`src/t2.ts` exists', ['2']],
  ])('reads the preconditions %j', (needs, ids) => {
    expect(needsOf(sdd({}, {}, {}, { needs }, { needs: 'Task 1' }))[4]).toEqual(ids);
  });

  test.each([
    '```\nTask 1 -> Task 2, Task 3 -> Task 4\n```',
    '```\nTask 1 → (Task 2 ‖ Task 3) → Task 4\n```',
    '```\n1 → 2 → 4\n1 → 3 → 4\n```',
    '```mermaid\ngraph TD\n  T1[Part 1] --> T2 & T3\n  T2 --> T4\n  T3 --> T4\n```',
    '- Tasks 2 and 3 depend on Task 1\n- Task 4 (depends on Task 2, Task 3)',
    '| Task | Depends on |\n|-|-|\n| 1 | - |\n| 2 | 1 |\n| 3 | 1 |\n| 4 | 2, 3 |',
  ])('reads the graph %j', (graph) => {
    expect(needsOf(`${sdd({}, {}, {}, {})}## Dependency Graph\n\n${graph}`)).toEqual({
      1: [],
      2: ['1'],
      3: ['1'],
      4: ['2', '3'],
    });
  });

  test('runs the parts of a split task in its place', () => {
    const log = '## Mutations Log\n\n| Type | Task Affected |\n|-|-|\n| split | Task 1 |';
    const text = sddTask(1) + sddTask('1a') + sddTask('1b') + sddTask(2, { needs: 'Task 1' }) + log;
    expect(needsOf(text)).toEqual({ '1a': [], '1b': [], 2: ['1a', '1b'] });
  });

  test('keeps the order of the file when its graph is a drawing, or nothing states an order', () => {
    const drawn = `${sdd({}, {}, {})}## Dependency Graph\n\n\`\`\`\nTask 1\n  └─ Task 2\n\`\`\``;
    expect(needsOf(drawn)).toEqual({ 1: [], 2: ['1'], 3: ['2'] });
    expect(messages(drawn)).toEqual([expect.stringMatching(/^warning: This graph is a drawing/)]);
    expect(needsOf(sdd({}, { needs: 'The service exists' }))).toEqual({ 1: [], 2: ['1'] });
  });

  test.each([
    [{ more: '| Interfaces produced | `lend(book): Loan` |' }, { more: '| Interfaces consumed | `lend` |' }],
    [{ more: '| Invariants | Creates the `loans` table |' }, { more: '| Invariants | Only reads the loans table |' }],
    [{ files: 'src/a/user.ts' }, { files: 'user.ts' }],
  ])('orders tasks that share state: %j', (first, second) => {
    expect(needsOf(sdd(first, second, {}))).toEqual({ 1: [], 2: ['1'], 3: [] });
  });

  test.each([
    ['### Task 1: One ✅', true],
    ['### [x] Task 1: One', true],
    ['### ~~Task 1: One~~', true],
    ['### Task 1: One\n\n**Status:** Done', true],
    ['**Status:** COMPLETE\n\n### Task 1: One', true],
    ['### Task 1: One\n\n## PR References\n\n| Task | Status |\n|-|-|\n| Task 1 | Merged |', true],
    ['**Status:** DRAFT | APPROVED | COMPLETE\n\n### Task 1: Mark orders complete', false],
    ['### Task 1: Show a ✓ beside each row', false],
    ['### Task 1: One\n\n**Preconditions:**\n- [x] The build passes', false],
  ])('%j is done: %j', (text, done) => {
    expect(read(text).tasks).toMatchObject([{ done }]);
  });
});

test('a superpowers plan is read past its decoys, subtasks and mixed levels', () => {
  const { format, context, tasks, problems } = read(sample('superpowers.md'));
  expect({ format, problems }).toEqual({ format: 'superpowers', problems: [] });
  expect(column(tasks, 'depends_on')).toEqual({ 0: [], 1: ['0'], 2: ['1'], '3a': ['2'], '3b': ['1'], 4: ['3a', '3b'] });
  expect(tasks.slice(0, 4)).toMatchObject([
    { done: true },
    {
      done: false,
      files: ['wc/count.py', 'wc/__init__.py', 'wc/util.py', 'tests/test_count.py'],
      stack: 'python',
      verify: 'pytest tests/test_count.py',
    },
    { files: [], text: expect.stringContaining('```bash\nmake\n```\n\n### Task 3: Another decoy') },
    { files: ['wc/list.py'], text: expect.stringContaining('Each command prints JSON.') },
  ]);
  expect(context).toContain('No new dependencies.');
  expect(context).not.toContain('SUB-SKILL');
});

test.each([
  '```markdown\nA prompt:\n\n```\n## Report\n\n**Status:** Done\n```\n\nThe end\n```',
  '````md\n### Task 2: Decoy\n```\n````',
  '### Things to mind\n\nThe cache.',
  '<!--\n\n### Task 7: Not yet\n\n-->',
])('a task keeps all of %j', (body) => {
  const first = `### Task 1: One\n\n${body}\n\nLast words.`;
  expect(read(`## Tasks: all\n\n${first}\n\n### Task 2: Two`).tasks).toMatchObject([
    { text: first, done: false },
    { title: 'Two' },
  ]);
});

describe('a spec-kit plan', () => {
  const plan = readPlan(sample('tasks.md'), '/home/me/app/specs/001-recipes/tasks.md');

  test('is ordered by phases, [P] and stories', () => {
    expect(plan).toMatchObject({ format: 'spec-kit', title: 'Recipes', problems: [] });
    expect(inspectPlan(`${FOLDER}/tasks.md`).waves).toEqual([
      ['T002', 'T003'],
      ['T004'],
      ['T005', 'T008'],
      ['T006', 'T006b'],
      ['T007'],
      ['T009'],
    ]);
  });

  test('has the paths that its tasks write', () => {
    expect(plan.tasks.map(({ files }) => files.join(' '))).toEqual([
      '',
      '.eslintrc.json',
      'vitest.config.ts',
      '',
      'tests/save.test.ts',
      'src/recipe.ts',
      'src/schema.ts',
      'src/save.ts src/index.ts',
      'src/app/(shop)/[id]/page.tsx',
      '',
    ]);
  });

  test("gives a task its phase's goal and test, and the feature's documents", () => {
    expect(plan.tasks[5].text).toMatch(/^## Phase 3[^]*\*\*Goal[^]*\*\*Independent Test[^]*- \[ \] T006 [^\n]*$/);
    expect(plan.tasks[5].text).not.toContain('T005');
    expect(plan.context).toContain('- specs/001-recipes/spec.md');
  });

  test.each([
    ['May integrate with US1', 'Depends on US1'],
    ['Search in', 'Extend User Story 1 in'],
    ['## Parallel Example', 'T007 → T008\n\n## Parallel Example'],
  ])('holds a story back when %j becomes %j', (from, to) => {
    expect(needsOf(sample('tasks.md').replace(from, to)).T008).toContain('T007');
  });

  test.each([
    ['- [ ] T00 One\n- [ ] T00 Two', ['T00', 'T00-2']],
    ['- [ ] One\n  - [ ] a detail\n- [x] Two', ['1', '2']],
    ['- T001 One\n- T002 Two', ['T001', 'T002']],
  ])('gives the tasks of %j the ids %j', (tasks, ids) => {
    expect(read(`# Tasks: X\n\n## Phase 1: Setup\n\n${tasks}`).tasks.map(({ id }) => id)).toEqual(ids);
  });
});

describe('the checks', () => {
  const many = (count, pathOf) => Array.from({ length: count }, (_, index) => pathOf(index)).join(', ');

  test.each([
    [many(16, (index) => `src/${index < 9 ? 'a' : 'b'}/f${index}.ts`), /16 files.*src\/a\/ \(9\), src\/b\/ \(7\)/],
    [many(4, (index) => `services/s${index}/main.go`), /4 services.*services\/s0, services\/s1/],
    ['backend/a.py, frontend/b.ts', /2 layers.*server \(backend\/a.py\); client \(frontend\/b.ts\)/],
  ])('say where to split %s', (files, advice) => {
    expect(messages(sdd({ files }, {}))).toEqual([expect.stringMatching(new RegExp(`^error: .*${advice.source}`))]);
    expect(messages(sdd({ files }))).toEqual([]);
    expect(messages(sdd({ files, more: '\n- [x] Finished' }, {}))).toEqual([]);
  });

  test.each([
    { files: `package.json, ${many(14, (index) => `src/f${index}.ts`)}` },
    { files: 'src/a.ts, test/a.test.ts, docs/a.md, README.md' },
    { files: many(5, (index) => `src/services/s${index}/index.ts`) },
    { files: 'db/1.sql, src/main/java/A.java' },
    { files: 'backend/a.py, frontend/b.ts', more: '| Seam | `GET /loans` |' },
  ])('pass %j', (task) => {
    expect(messages(sdd(task, {}))).toEqual([]);
  });

  test('report every task at once, each at its line', () => {
    const text = `${sdd({ needs: 'Task 2' }, { needs: 'Task 1' }, { needs: 'Task 9' }, { files: '' })}### Task 5: Bare\n`;
    expect(read(text).problems.map(({ source, message }) => [source, message.split('. ')[0]])).toEqual([
      ['| **Preconditions** | Task 1 |', 'These tasks form a cycle: 2 waits for 1, which waits for 2'],
      ['| **Preconditions** | Task 9 |', 'The plan has no task 9 to depend on'],
      ['#### Context Brief', 'The Context Brief of Task 4 lacks Affected files'],
      ['### Task 5: Bare', 'Task 5 has no Context Brief'],
      ['### Task 5: Bare', 'Task 5 has no rollback strategy'],
    ]);
  });

  test.each([
    ['', /not a plan/],
    ['# Notes\n\n1. Think\n2. Edit a.ts', /not a plan/],
    ['## Files\n\nTo be decided', /names no file/],
    ['- [ ] TXXX Clean up', /placeholder/],
    ['### Task 1: A\n\n```js\nopen(\n\n### Task 2: B\n\n```js\nb\n```\n\n### Task 3: C', /hides the heading of Task 2/],
    ['- [ ] T1 A\n'.repeat(501), /501 tasks, and the limit is 500/],
    ['a\n'.repeat(2 ** 21 + 1), /limit of 4 MB/],
    ['a\n'.repeat(10_001), /no blank line/],
    ['>'.repeat(5000), /nested deeper/],
  ])('refuse bad input %#', (text, message) => {
    expect(messages(text)).toEqual([expect.stringMatching(new RegExp(`^error: .*${message.source}`))]);
  });

  test('refuse the template until it is filled in', () => {
    const template = planTemplate();
    expect(messages(template)).toEqual([expect.stringMatching(/^error: .*placeholder "\[title\]"/)]);
    expect(messages(template.replace('[title]', 'Lend'))).toContainEqual(
      expect.stringMatching(/^error: .*placeholder/),
    );

    const [task] = /### Task 1[^]*?\n---\n/.exec(template);
    const filled = (id) =>
      task
        .replace('Task 1', `Task ${id}`)
        .replace(/\[every path.*\]/, `\`src/t${id}.ts\``)
        .replace(/\[one command.*\]/, '`npm test`')
        .replace(/\[.*"None"\]/g, 'None');
    const plan = read(template.replace(task, filled(1) + filled(2)).replace(/\[[a-z][^\]]*\]/g, 'Lend a book'));
    expect(plan).toMatchObject({ format: 'sdd', problems: [], context: expect.not.stringContaining('<!--') });
    expect(plan.tasks).toMatchObject(
      [1, 2].map((id) => ({ files: [`src/t${id}.ts`], depends_on: [], verify: 'npm test' })),
    );
  });
});

test('open tasks keep the order that finished ones implied', () => {
  const plan = read('- [ ] T1 A\n- [x] T2 B\n- [x] T3 C\n- [ ] T4 D');
  expect(column(openTasks(plan), 'depends_on')).toEqual({ T1: [], T4: ['T1'] });
});

const SAMPLES = ['sdd.md', 'superpowers.md', 'tasks.md'];

test.each(SAMPLES)('%s reads the same with a BOM and CRLF', (name) => {
  expect(read(`\uFEFF${sample(name).replaceAll('\n', '\r\n')}`)).toEqual(read(sample(name)));
});

test('any mix of lines gives unique ids, and tasks that the engine can order', () => {
  const lines = SAMPLES.flatMap((name) => sample(name).split('\n'));
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...lines), { maxLength: 80, size: 'max' }), (chosen) => {
      const plan = read(chosen.join('\n'));
      expect(new Set(plan.tasks.map(({ id }) => id)).size).toBe(plan.tasks.length);
      expect(planItems(openTasks(plan), 'by_files')).toHaveProperty('items');
      expect(plan.tasks.length + plan.problems.length).toBeGreaterThan(0);
    }),
    { seed: 1, numRuns: 150 },
  );
});
