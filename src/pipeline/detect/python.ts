import { parse } from 'smol-toml';
import * as z from 'zod';
import { orNothing } from '../../program/or-nothing.ts';
import type { Guess, Project } from './project.ts';

const table = z.record(z.string(), z.unknown()).catch({});
const pyprojectSchema = z.object({
  project: z.object({ 'optional-dependencies': table }).catch({ 'optional-dependencies': {} }),
  'dependency-groups': table,
  tool: table,
});
type Pyproject = z.output<typeof pyprojectSchema>;

const TOOLS = ['pytest', 'ruff', 'mypy'];
const mentions = (text: string, tool: string) => new RegExp(`(?:^|["'])${tool}(?![\\w.])(?!-ext)`, 'im').test(text);

export function python(project: Project): Guess | undefined {
  const toml = project.text('pyproject.toml');
  const pyproject = pyprojectSchema.parse(orNothing(() => parse(toml)) ?? {});
  const { prefix = '', setup } = environment(project, pyproject);
  const lists = [...project.list('.', /requirements.*\.(?:txt|in)$/), ...project.list('requirements', /\.(?:txt|in)$/)];
  const isDeclared =
    lists.length > 0 || project.has('pyproject.toml', 'setup.py', 'Pipfile', 'manage.py', 'pytest.ini');
  // A few scripts do not make a project in another language a Python one.
  if (!isDeclared && project.has('package.json', 'go.mod', 'Cargo.toml', 'pom.xml', 'Gemfile')) return undefined;
  const declared = [toml, ...[...lists, 'setup.py', 'Pipfile'].map(project.text)].join('\n');
  const declares = (tool: string) => mentions(declared, tool);
  const configures = (tool: string, ...files: string[]) => tool in pyproject.tool || project.has(...files);

  const variables = [
    // Else an editable install would have the tests import the user's checkout, and not the worktree.
    !prefix && project.has('src') && 'PYTHONPATH=src ',
    !project.ignores('__pycache__') && !project.ignores('module.pyc') && 'PYTHONDONTWRITEBYTECODE=1 ',
  ];
  const fullPrefix = variables.filter(Boolean).join('') + prefix;
  const run = `${fullPrefix}${prefix ? 'python' : 'python3'}`;
  const isDjango = project.text('manage.py').includes('DJANGO_SETTINGS_MODULE');

  function test() {
    if (isDjango) return declares('pytest-django') ? `${run} -m pytest` : `${run} manage.py test --noinput`;
    const [folder, files] = testFiles(project);
    const text = files.slice(0, 20).map(project.text).join('\n');
    const isConfigured = configures('pytest', 'pytest.ini', 'conftest.py', 'tests/conftest.py');
    const hasTests = files.length > 0 || isConfigured || project.has('tests', 'test');
    const suggested = isConfigured || /^(?:(?:import|from) pytest|(?:async )?def test_)/m.test(text);
    if (declares('pytest') ? hasTests : suggested && !prefix) return `${run} -m pytest`;
    const from = folder === '.' || project.has(`${folder}/__init__.py`) ? '' : ` -s ${folder}`;
    return !suggested && /^(?:import|from) unittest/m.test(text) && `${run} -m unittest discover${from}`;
  }

  const mypyFiles = 'files' in table.parse(pyproject.tool['mypy']) || /^files *=/m.test(project.text('mypy.ini'));
  return {
    checks: {
      lint: declares('ruff') && `${prefix}ruff check --no-fix .`,
      typecheck:
        declares('mypy') &&
        configures('mypy', 'mypy.ini', '.mypy.ini') &&
        `${prefix}mypy${mypyFiles ? '' : project.has('src') ? ' src' : ' .'}`,
      django: isDjango && `${run} manage.py check`,
      migrations: isDjango && `${run} manage.py makemigrations --check --dry-run`,
      test: test(),
    },
    setup,
    prefix: isDeclared ? fullPrefix : undefined,
  };
}

function testFiles(project: Project): [folder: string, files: string[]] {
  const folders = ['tests', 'test', '.'].map((folder): [string, string[]] => [
    folder,
    project.list(folder, /^test_.*\.py$|_test\.py$/),
  ]);
  return folders.find(([, files]) => files.length > 0) ?? ['.', []];
}

/** With neither uv nor Poetry, the checks use the Python of the shell that starts the run, and nothing is installed. */
function environment(project: Project, pyproject: Pyproject): { prefix?: string; setup?: string } {
  const holdingTools = (flag: string, sets: Record<string, unknown>) =>
    Object.keys(sets)
      .filter((name) => /^[\w.-]+$/.test(name) && !(flag === '--group' && name === 'dev'))
      .filter((name) => TOOLS.some((tool) => mentions(JSON.stringify(sets[name]), tool)))
      .map((name) => ` ${flag} ${name}`)
      .join('');
  const extras = pyproject.project['optional-dependencies'];
  if (project.has('uv.lock')) {
    const frozen = project.keeps('uv.lock') ? ' --frozen' : '';
    const flags = frozen + holdingTools('--extra', extras) + holdingTools('--group', pyproject['dependency-groups']);
    return { prefix: `uv run${flags} `, setup: `uv sync${flags}` };
  }
  if (project.has('poetry.lock'))
    return { prefix: 'poetry run ', setup: `poetry install --no-interaction${holdingTools('--extras', extras)}` };
  return {};
}
