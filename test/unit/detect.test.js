import { detectProject } from '../../src/pipeline/detect.ts';
import { inScratch } from '../support/in-scratch.js';

const IGNORED = { '.gitignore': 'node_modules/\ndist\n__pycache__/\n' };
const detect = (files) => inScratch({ '.git/HEAD': '', ...IGNORED, ...files }, detectProject);
const npm = (scripts, more) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
const withJest = (more) => npm({ test: 'jest' }, { devDependencies: { jest: '1' }, ...more });
const DJANGO = { 'manage.py': 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")' };

test.each([
  ['an empty folder', {}, {}],
  ["npm's placeholder", npm({ test: 'echo "Error: no test specified" && exit 1' }), {}],
  ['a package.json that is not JSON', { 'package.json': '{' }, {}],
  ['a script that watches', npm({ test: 'jest --watch', 'test:ci': 'jest --ci' }), { test: 'npm run test:ci' }],
  ['a script that says not to watch', npm({ test: 'jest --watchAll=false' }), { test: 'npm test' }],
  ['a runner that watches unless told', npm({ test: 'react-scripts test' }), { test: 'CI=true npm test' }],
  ['a fix behind another script', npm({ lint: 'run-s lint:*', 'lint:js': 'eslint --fix .' }), {}],
  ['a rewrite before the script', npm({ pretest: 'prettier --write .', test: 'jest' }), {}],
  ['a linter that fixes by default', npm({ lint: 'vue-cli-service lint' }), {}],
  ['scripts that call each other', npm({ test: 'npm run a', a: 'npm test' }), { test: 'npm test' }],
  ['a build that is the type check', npm({ build: 'tsc -b && vite build' }), { build: 'npm run build' }],
  ['a build that is not', npm({ build: 'vite build' }), {}],
  ['a build beside a type check', npm({ build: 'tsc', typecheck: 'tsc --noEmit' }), { typecheck: 'npm run typecheck' }],
  ['a build whose output is tracked', { ...npm({ build: 'tsc' }), 'tsconfig.json': '{"outDir": "./lib"}' }, {}],
  ['bun, whose "test" is not the script', { ...withJest(), 'bun.lock': '' }, { test: 'bun run test' }],
  ['bare test files', { 'a.test.mjs': "import test from 'node:test';" }, { test: 'node --test' }],
  ['test files of another runner', { 'a.test.js': 'test("a", () => {});' }, {}],
  ['pytest', { 'tests/test_a.py': 'def test_a(): pass' }, { test: 'python3 -m pytest' }],
  ['unittest', { 'tests/test_a.py': 'import unittest' }, { test: 'python3 -m unittest discover -s tests' }],
  ['pytest with no tests', { 'requirements.txt': 'pytest==8' }, {}],
  [
    'Python under src, with nothing ignored',
    { '.gitignore': '', 'pytest.ini': '', 'src/a.py': '' },
    { test: 'PYTHONPATH=src PYTHONDONTWRITEBYTECODE=1 python3 -m pytest' },
  ],
  [
    'Django, with a package.json for its assets',
    { ...DJANGO, 'requirements/dev.txt': 'ruff>=0.5\npytest-django', ...npm({ test: 'jest' }) },
    {
      lint: 'ruff check --no-fix .',
      django: 'python3 manage.py check',
      migrations: 'python3 manage.py makemigrations --check --dry-run',
      test: 'python3 -m pytest',
      'test-node': 'npm test',
    },
  ],
  ['a stray Python test', { 'tests/test_a.py': 'def test_a(): pass', ...npm({ test: 'jest' }) }, { test: 'npm test' }],
  [
    'a target for Python under src',
    { 'pyproject.toml': '', 'src/a.py': '', Makefile: 'test:\n\tpytest' },
    { test: 'PYTHONPATH=src make test' },
  ],
  ['Go', { 'go.mod': '' }, { lint: 'go vet ./...', test: 'go test ./...' }],
  ['a Rust workspace', { 'Cargo.toml': '[workspace]' }, { test: 'cargo test --workspace' }],
  ['Maven', { 'pom.xml': '', mvnw: '' }, { test: './mvnw -B test' }],
  ['Gradle', { 'build.gradle.kts': '' }, { test: 'gradle test --no-daemon' }],
  ['Dart', { 'pubspec.yaml': '', 'test/a.dart': '' }, { lint: 'dart analyze', test: 'dart test' }],
  ['Flutter', { 'pubspec.yaml': 'flutter:\n  sdk: flutter' }, { lint: 'flutter analyze --no-fatal-infos' }],
  ['RSpec', { Gemfile: 'gem "rspec-rails"', 'spec/a.rb': '' }, { test: 'bundle exec rspec' }],
  ["a Gemfile for a site's theme", { Gemfile: 'gem "jekyll"' }, {}],
  ['.NET', { 'Shop.sln': 'Project = "Shop.Tests"' }, { test: 'dotnet test' }],
  ['two .NET solutions', { 'A.sln': 'Tests', 'B.sln': 'Tests' }, {}],
  [
    'targets, which outrank a guess',
    { 'go.mod': '', Makefile: '.PHONY: test\r\ntest: ## Run them\r\n\tgo test -race ./...\r\n' },
    { lint: 'go vet ./...', test: 'make test' },
  ],
  ['a target that needs one that rewrites', { Makefile: 'lint: fmt\n\tvet\nfmt:\n\tgofmt -w .\n' }, {}],
  ['a container behind a variable', { Makefile: 'RUN := docker compose run app\ntest:\n\t$(RUN) pytest\n' }, {}],
  ['a variable called test', { Makefile: 'test := 1\n' }, {}],
  ['recipes of just', { justfile: 'test *args:\n  run {{args}}\nlint file:\n  vet {{file}}\n' }, { test: 'just test' }],
])('the checks of %s', async (_, files, checks) => {
  expect(Object.entries((await detect(files)).checks)).toEqual(Object.entries(checks));
});

test.each([
  ['no dependencies', npm({ test: 'node --test' }), undefined],
  ['a lock file', { ...withJest(), 'package-lock.json': '' }, 'npm ci'],
  ['no lock file', withJest(), 'npm install --no-package-lock'],
  [
    'a lock file that a worktree will not have',
    { ...withJest(), 'package-lock.json': '', '.gitignore': '/node_modules\r\n*-lock.json\r\n' },
    'npm install --no-package-lock',
  ],
  [
    'node_modules not ignored',
    { ...withJest(), 'package-lock.json': '', '.gitignore': '' },
    "npm ci && mkdir -p node_modules && echo '*' > node_modules/.gitignore",
  ],
  ['pnpm', { ...withJest(), 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile'],
  ['Yarn 1', { ...withJest(), 'yarn.lock': '' }, 'yarn install --frozen-lockfile'],
  ['a later Yarn', { ...withJest({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' }, 'yarn install --immutable'],
  ['Poetry', { 'poetry.lock': '' }, 'poetry install --no-interaction'],
])('the set-up with %s', async (_, files, setup) => {
  expect((await detect(files)).setup).toBe(setup);
});

test('uv is given the extras and groups that hold the tools', async () => {
  const pyproject = `
[project.optional-dependencies]
test = ["pytest>=8"]
gpu = ["torch"]
[dependency-groups]
types = ["mypy"]
[tool.mypy]
files = ["shop"]
`;
  const flags = '--frozen --extra test --group types';
  expect(await detect({ 'pyproject.toml': pyproject, 'uv.lock': '', 'tests/test_a.py': '' })).toEqual({
    checks: { typecheck: `uv run ${flags} mypy`, test: `uv run ${flags} python -m pytest` },
    setup: `uv sync ${flags}`,
  });
});

test('a package.json with a BOM is read', async () => {
  const { checks } = await detect({ 'package.json': `\uFEFF${npm({ test: 'jest' })['package.json']}` });
  expect(checks).toEqual({ test: 'npm test' });
});
