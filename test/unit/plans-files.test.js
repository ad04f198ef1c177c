import { readPlan } from '../../src/plans/read-plan.ts';

const filesOf = (text) => readPlan(text, 'plan.md').tasks[0]?.files;

test.each([
  ['src/a.ts', ['src/a.ts']],
  ['`./src/a.ts:12-30`', ['src/a.ts']],
  ['**src/a.ts** (new)', ['src/a.ts']],
  ['**`src/a.ts`**: call `config.load` and `b.ts`', ['src/a.ts']],
  ['src/a.ts — read/write support, like src/b.ts', ['src/a.ts']],
  ['src/a.ts - add `parse()`, `res.json`, and/or more', ['src/a.ts']],
  ['`src/a.ts` (uses `src/b.ts`), `src/c.ts` and `src/d.ts`', ['src/a.ts', 'src/c.ts', 'src/d.ts']],
  ['`src/a.ts` — one thing; `src/b.ts` — another', ['src/a.ts', 'src/b.ts']],
  ['Makefile: a new target', ['Makefile']],
  ['`docs/user guide.md`', ['docs/user guide.md']],
  ['pkg/__init__.py', ['pkg/__init__.py']],
  ['src/**/*.ts, src/{a,b}.css, assets/', ['src/**/*.ts', 'src/{a,b}.css', 'assets/']],
  ['app/(shop)/[id]/page.tsx (new)', ['app/(shop)/[id]/page.tsx']],
  ['src\\win\\a.cs', ['src/win/a.cs']],
  ['[src/a.ts](../src/a.ts)', ['src/a.ts']],
  ['.gitignore, .github/CODEOWNERS', ['.gitignore', '.github/CODEOWNERS']],
  ['`parseDate` in `src/a.ts`', ['src/a.ts']],
  ['Rename: `src/a.ts` → `src/b.ts`', ['src/a.ts', 'src/b.ts']],
  ['New file: bin/tool', ['bin/tool']],
  ['[ ] src/a.ts', ['src/a.ts']],
  ['Backend:\n  - `api/a.py`\n    - rename `old.name`\n    - see b.py', ['api/a.py']],
  ['src/api/\n  - a.ts\n  - src/api/b.ts', ['src/api/a.ts', 'src/api/b.ts']],
  ['Read: `src/a.ts`, `src/b.ts`', []],
  ['Read only:\n  - src/a.ts', []],
  ['`src/a.ts` (no changes)', []],
  ['`src/a.ts` — no changes to its exports', ['src/a.ts']],
  ['check.ts and read/a.ts', ['check.ts', 'read/a.ts']],
  ['Nothing else, e.g. no Node.js upgrade (https://example.com/a.html)', []],
])('the entry %j names %j', (entry, files) => {
  expect(filesOf(`## Files\n\n- ${entry}\n- last.txt\n\n## Steps\n\n1. Edit other.ts\n`)).toEqual([
    ...files,
    'last.txt',
  ]);
});

test.each([
  '1. **Goal.** Fix it.\n2. **Files.** `a.js` and `lib/b.js`.\n3. **Steps.**\n   1. Edit `c.js`',
  '2. **Files.**\n- a.js\n- lib/b.js\n\n3. **Steps.**\n- c.js',
  '- Affected files/modules: a.js, lib/b.js\n- Out of scope: c.js',
  '- **Affected files/modules:**\n  - a.js\n  - lib/b.js\n- Risks: c.js',
  'AFFECTED FILES:\na.js\nlib/b.js\n\nSteps:\n1. c.js',
  '**Files to change**\n\n| Action | File | Why |\n|-|-|-|\n| Edit | a.js | like c.js |\n| Read | d.js | |\n| New | `lib/b.js` | |',
  '## 3. Files\n\nI leave `c.js` as it is.\n\n* a.js\n* lib/b.js\n\n**Steps**\n\n1. Edit d.js',
  '## Files\n\n### `a.js`\n\nImport `c.js`.\n\n```js\nd.js\n```\n\n### lib/b.js (new)\n\n### Files not changed\n\n- e.js',
  '## Files\n\n```\n├── a.js      # like c.js\n└── lib/\n    └── b.js\n```',
  '## Files to create\n\n- a.js\n\n## Files to modify\n\n- lib/b.js\n\n## Files to read\n\n- c.js',
  '**Files:**\n\n**a.js** — one\n\n**lib/b.js** — two\n\n**Proof:** c.js',
  '```markdown\n## Files\n\nI will change a.js and lib/b.js.\n```',
  'Here is the plan:\n\n```markdown\n## Files\n\nI will change a.js and lib/b.js.\n```\n\nTell me what you think.',
])('a plan for one change is read from %j', (text) => {
  const { format, tasks, problems } = readPlan(text, 'plan.md');
  expect({ format, files: tasks.map(({ files }) => files), problems }).toEqual({
    format: 'single',
    files: [['a.js', 'lib/b.js']],
    problems: [],
  });
});

test("a package's manifest claims the lock file of its workspace", () => {
  expect(filesOf('Files: packages/a/package.json')).toEqual(
    expect.arrayContaining(['packages/a/yarn.lock', 'pnpm-lock.yaml']),
  );
});

test('a path outside the project makes its task run alone', () => {
  const { tasks, problems } = readPlan('- [ ] T001 Edit /home/me/app/a.ts and src/b.ts', 'tasks.md');
  expect(tasks[0].files).toEqual([]);
  expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining('/home/me/app/a.ts') }]);
});

test.each([
  ['Run: `make test`\nExpected: PASS (0 failures)', 'make test'],
  ['Run: `make test`\nExpected: FAIL', ''],
  ['Run: `make test` (expected to fail)', ''],
  ['Run: `make test`\nExpected: 3 pass, 1 fails', ''],
  ['Run: `make a`\nExpected: PASS\n\nRun: `make b`\nExpected: fails, until Task 2', ''],
  ['Run: `make test`', ''],
  ['Run: `make a`\nExpected: PASS\n\nRun: `grep -r old src`\nExpected: clean', 'make a'],
  ['Run:\n```bash\nmake a \\\n  B=1\nmake c # quick\n```\nExpected: no errors', 'make a  B=1 && make c'],
  ['Run: `make a`\n\nExpected:\n\n- All twelve pass.\n- The linter has no errors.', 'make a'],
  ['Run: `make a`\n\nExpected:\n\n- One passes.\n- The other fails.', ''],
  ['Run:\n```sh\nmake a\nmake b\ngit status\n```\nExpected: PASS', 'make a && make b'],
  ['Run:\n```sh\ncd web\nls dist\n```\nExpected: OK', ''],
  ['Run: `make a 2>&1 | tail -20`\nExpected: PASS', 'make a 2>&1'],
  ['Run: `cat a.md | head -5`\nExpected: OK', ''],
  ['Run: `node --check a.js`\nExpected: No output', 'node --check a.js'],
  ['```bash\nmake a\n```\n\nExpected: all pass', 'make a'],
  ['Run: `cd /home/me/app && make`\nExpected: PASS', ''],
  ['Run: `make && git commit -am x`\nExpected: PASS', ''],
  ['**Verification command:** `make a` and `make b; make c`', 'make a && { make b; make c; }'],
  ['**Verification command:** `npx jest <name>`', ''],
  ['**Verification command:** `pytest path/to/test.py`', ''],
  ['**Verification command:** `go test ./...`', 'go test ./...'],
  ['**Verification command:** `npm run dev`', ''],
  ['**Verification command:** make sure that it opens', ''],
  ['**Verification command:** Look at `Settings` in the app', ''],
  ['**Verification command:** `make a` (should fail)', ''],
  ['**Verification command:** `make a` (in `web/`)', ''],
])('%j is verified by %j', (text, command) => {
  expect(readPlan(`### Task 1: One\n\n${text}\n`, 'plan.md').tasks[0].verify).toBe(command);
});

test('a file that a step creates counts, though the list leaves it out', () => {
  const steps = [
    'Implement `lib/loan.js`',
    'Update test/loan.js',
    'Add a case like `lib/fee.js`',
    'Read `lib/rate.js`',
  ];
  const text = steps.map((step, index) => `- [ ] **Step ${index + 1}: ${step}**`).join('\n\n');
  const filesOf = (list) => readPlan(`### Task 1: One\n\n${list}\n\n${text}\n`, 'plan.md').tasks[0].files;
  expect(filesOf('**Files:**\n- Test: `api/test/loan.js`')).toEqual(['api/test/loan.js', 'lib/loan.js']);
  expect(filesOf('')).toEqual([]);
});

test('a version file is a path, and closing criteria are no forgotten tasks', () => {
  const text =
    '## Phase 1: Setup\n\n- [ ] T001 Pin Ruby in `.ruby-version`\n\n## Acceptance Criteria\n\n- [ ] It boots\n';
  expect(readPlan(text, 'tasks.md')).toMatchObject({ tasks: [{ files: ['.ruby-version'] }], problems: [] });
});
