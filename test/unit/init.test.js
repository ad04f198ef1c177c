import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { initProject } from '../../src/runs/init.ts';
import { addEntry } from '../../src/runs/init/add-entry.ts';
import { inScratch } from '../support/in-scratch.js';
import { writeFiles } from '../support/scratch.js';
import { actionsOf, complaintsOf, filesOf, gitAt, gitEnv } from '../support/set-up.js';
import { ROOT } from '../support/tools.js';

const NODE = {
  'package.json': JSON.stringify({ scripts: { test: 'jest' }, devDependencies: { jest: '1' } }),
  'package-lock.json': '{}',
  '.gitignore': 'node_modules\n',
};
const SERVER = { command: 'gatewalk', args: ['mcp-server'] };
const init = (projectDir, more) => initProject({ projectDir, ...more }, gitEnv());

/** Also holds every case to the rule that a second run changes nothing. */
const initWith = (files) =>
  inScratch(files, async (dir) => {
    const result = await init(dir);
    const after = filesOf(dir);
    const again = Object.values(actionsOf(await init(dir)));
    expect(again.filter((action) => ['created', 'updated'].includes(action))).toEqual([]);
    expect(filesOf(dir)).toEqual(after);
    return { ...result, actions: actionsOf(result), after };
  });

test.each([
  ['a test', NODE, 'all'],
  ['no checks', {}, undefined],
  ['only a check of its own', { ...NODE, 'gatewalk.yaml': 'checks: { unit tests: make }' }, 'all'],
  ['its checks turned off', { ...NODE, 'gatewalk.yaml': 'checks: {}' }, undefined],
])('the example passes check and test in a project with %s', (_, files, check) =>
  inScratch(files, async (dir) => {
    await init(dir);
    expect(await complaintsOf(dir)).toEqual([]);
    expect(parse(filesOf(dir)['pipelines/example.yaml']).stages.find((stage) => stage.check)?.check).toBe(check);
  }),
);

test('a new project gets its configuration, the server and manual skills', async () => {
  const { after } = await initWith(NODE);
  expect(parse(after['gatewalk.yaml'])).toMatchObject({ checks: { test: 'npm test' }, worktree: { setup: 'npm ci' } });
  expect(JSON.parse(after['.mcp.json'])).toEqual({ mcpServers: { gatewalk: SERVER } });
  for (const name of ['gatewalk-run', 'gatewalk-pipeline']) {
    const matter = parse(after[`.claude/skills/${name}/SKILL.md`].split('---\n')[1]);
    expect(matter).toMatchObject({ name, 'disable-model-invocation': true });
  }
});

test("the example's agents take the place of none in the library", async () => {
  const agents = Object.keys((await initWith({})).actions).flatMap((file) => /agents\/(.+)\.md$/.exec(file)?.[1] ?? []);
  expect(agents).toHaveLength(2);
  expect(
    agents.flatMap((name) => [name, `${name}.md`]).filter((name) => existsSync(join(ROOT, 'library/agents', name))),
  ).toEqual([]);
});

test("the writing skill's own pipeline and test pass", async () => {
  const skill = readFileSync(join(ROOT, 'library/skills/gatewalk-pipeline/SKILL.md'), 'utf8');
  const [pipeline, cases] = [...skill.matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => text);
  const files = {
    'gatewalk.yaml': 'checks: { test: make }',
    'pipelines/change.yaml': pipeline,
    'pipelines/change.test.yaml': cases,
  };
  await inScratch(files, async (dir) => {
    for (const line of ['init', 'commit --allow-empty -m Start']) gitAt(dir)(line);
    expect(await complaintsOf(dir)).toEqual([]);
  });
});

test('a dry run reports the same, and writes nothing', () =>
  inScratch({ ...NODE, '.mcp.json': '{}' }, async (dir) => {
    const before = filesOf(dir);
    const { files } = await init(dir, { dryRun: true });
    expect(filesOf(dir)).toEqual(before);
    expect((await init(dir)).files).toEqual(files);
  }));

const CHECKS = 'checks:\n  test: npm test\n';
const WORKTREE = 'worktree:\n  setup: npm ci\n';

test.each([
  ['an empty file', '', CHECKS + WORKTREE],
  ['only a comment, with no last line end', '# Ours', `# Ours\n${CHECKS}${WORKTREE}`],
  ['odd spacing', 'base:    "main"   # Yes\n', `base:    "main"   # Yes\n${CHECKS}${WORKTREE}`],
  ['a BOM and CRLF', '\uFEFFbase: main\r\n', `\uFEFFbase: main\n${CHECKS}${WORKTREE}`.replaceAll('\n', '\r\n')],
  ['marks around the document', '---\nbase: main\n...\n', `---\nbase: main\n${CHECKS}${WORKTREE}...\n`],
  [
    'keys in another case',
    'Worktree:\n    copy: [a] # Keys\nChecks: { a: b }\n',
    'Worktree:\n    copy: [a] # Keys\n    setup: npm ci\nChecks: { a: b }\n',
  ],
  ['a map on one line', `worktree: { copy: [a] }\n${CHECKS}`, `worktree: { copy: [a], "setup": "npm ci" }\n${CHECKS}`],
  ['a key with nothing under it', `worktree: # Later\n${CHECKS}`, `worktree: # Later\n  setup: npm ci\n${CHECKS}`],
  ['all that is needed', 'checks: { a: b }\nworktree: { setup: c }', 'checks: { a: b }\nworktree: { setup: c }'],
])('a configuration with %s is only added to', async (_, before, expected) => {
  expect((await initWith({ ...NODE, 'gatewalk.yaml': before })).after['gatewalk.yaml']).toBe(expected);
});

test('a cccp.yaml is added to, and not shadowed', async () => {
  const { after } = await initWith({ ...NODE, 'cccp.yaml': 'agent_paths: [team]\n' });
  expect(after['cccp.yaml']).toBe(`agent_paths: [team]\n${CHECKS}${WORKTREE}`);
  expect(after['gatewalk.yaml']).toBeUndefined();
});

test.each([2, 4, '\t'])('an .mcp.json indented by %j stays so', async (indent) => {
  const json = (servers) => `${JSON.stringify({ mcpServers: servers, other: 1 }, undefined, indent)}\n`;
  for (const servers of [{}, { docs: { command: 'docs' } }])
    expect((await initWith({ '.mcp.json': json(servers) })).after['.mcp.json']).toBe(
      json({ ...servers, gatewalk: SERVER }),
    );
});

test.each([
  ['.mcp.json', '{"mcpServers": {"gatewalk": {"command": "mine"}}}', 'unchanged'],
  ['.mcp.json', '{"mcpServers": {"gw": {"command": "npx", "args": ["gatewalk", "mcp-server"]}}}', 'unchanged'],
  ['.mcp.json', '{ // Ours\n}', 'failed', 'is not valid JSON'],
  ['.mcp.json', '{"mcpServers": []}', 'failed', 'does not hold an object'],
  ['gatewalk.yaml', 'base: main\nchecks: [\n', 'failed', 'has an error on line'],
  ['cccp.yaml', 'bse: main\n', 'failed', 'Did you mean "base"?'],
  ['.claude/skills/gatewalk-run/SKILL.md', 'Mine.', 'kept'],
  ['pipelines/example.yml', 'stages: []', 'kept'],
])('%s holding %j is left alone', async (file, text, action, note = '') => {
  const { after, files } = await initWith({ ...NODE, [file]: text });
  expect(after[file]).toBe(text);
  expect({ note: '', ...files.find((each) => each.file === file) }).toEqual({
    file,
    action,
    note: expect.stringContaining(note),
  });
  expect(after['pipelines/example.test.yaml'] === undefined).toBe(file.startsWith('pipelines/'));
});

test('nothing is written through a broken link, and a file in the way stops only what it is in the way of', () =>
  inScratch({ '.claude': 'A file.' }, async (dir) => {
    symlinkSync('elsewhere.json', join(dir, '.mcp.json'));
    expect(actionsOf(await init(dir))).toMatchObject({
      '.mcp.json': 'failed',
      '.claude/skills/gatewalk-run/SKILL.md': 'failed',
      'pipelines/example.yaml': 'created',
    });
    expect(existsSync(join(dir, 'elsewhere.json'))).toBe(false);
  }));

test('adding a key keeps every character, whatever the layout', () => {
  const inner = fc.dictionary(
    fc.constantFrom('a', 'b', 'c'),
    fc.oneof(fc.string(), fc.constant('x\ny\n'), fc.array(fc.nat())),
    { noNullPrototype: true },
  );
  const outer = fc.dictionary(fc.constantFrom('one', 'two', 'three'), inner, { noNullPrototype: true });
  const layouts = fc.constantFrom(
    (value) => ['yaml', stringify(value)],
    (value) => ['yaml', `# Top\n\n${stringify(value, { indent: 4 })}\n# End`.replaceAll('\n', '\r\n')],
    (value) => ['yaml', stringify(value, { collectionStyle: 'flow' })],
    (value) => ['json', JSON.stringify(value)],
    (value) => ['json', JSON.stringify(value, undefined, '\t')],
  );
  const keepsAll = (value, layOut) => {
    const [format, text] = layOut(value);
    const added = addEntry(text, ['two', 'new'], ['it'], format);
    expect(format === 'json' ? JSON.parse(added) : parse(added)).toEqual({
      ...value,
      two: { ...value.two, new: ['it'] },
    });
    let at = 0;
    expect(text.split('').every((character) => (at = added.indexOf(character, at) + 1) > 0)).toBe(true);
  };
  fc.assert(fc.property(outer, layouts, keepsAll), { seed: 1, numRuns: 300 });
});

const COMMIT = 'commit --allow-empty -m Work';
const publish = (...branches) => branches.map((branch) => `update-ref refs/remotes/origin/${branch} ${branch}`);
const DEVELOP = ['switch -c develop', COMMIT, 'switch -c feature'];

test.each([
  ['only main', [], 'main'],
  ['a develop that main trails', DEVELOP, 'develop'],
  ['a develop that has just been released', [...DEVELOP, 'switch main', 'merge --no-ff -m Release develop'], 'develop'],
  ['a develop that main has left behind', ['branch develop', COMMIT], 'main'],
  ['a develop that only this clone has', [...publish('main'), ...DEVELOP], 'main'],
  [
    'a develop on the remote, whose HEAD is main',
    [...DEVELOP, ...publish('main', 'develop'), 'symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main'],
    'develop',
  ],
  [
    'a default branch of another name',
    ['branch stable', ...publish('main', 'stable'), 'symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/stable'],
    'stable',
  ],
  ["git-flow's own name for it", ['switch -c next', COMMIT, 'config gitflow.branch.develop next'], 'next'],
  ['no branch of a usual name', ['branch -m mine'], undefined],
])('the base of a repository with %s', (_, lines, base) =>
  inScratch({}, async (dir) => {
    for (const line of ['init -b main', COMMIT, ...lines]) gitAt(dir)(line);
    await init(dir);
    expect(parse(filesOf(dir)['gatewalk.yaml'])?.base).toBe(base);
  }),
);

test('a dev branch that was abandoned long ago is not the base', () =>
  inScratch({}, async (dir) => {
    const longAgo = gitAt(dir, { GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' });
    for (const line of ['init -b main', COMMIT, 'switch -c dev', COMMIT, COMMIT, 'switch main']) longAgo(line);
    gitAt(dir)(COMMIT);
    expect((await init(dir)).detected.base.branch).toBe('main');
  }));

test("a developer's ignored settings are copied, and production's are not", () =>
  inScratch({ '.gitignore': '.env*\n*.local.json\nnode_modules\n*.log\n', 'api/main.js': '' }, async (dir) => {
    for (const line of ['init', 'add --all']) gitAt(dir)(line);
    const loose = ['.env', 'api/.env', 'api/.env.production', 'config/app.local.json', 'node_modules/a/.env', 'a.log'];
    writeFiles(dir, Object.fromEntries(loose.map((name) => [name, ''])));
    await init(dir);
    expect(parse(filesOf(dir)['gatewalk.yaml']).worktree.copy).toEqual([
      '.env',
      '.env.*',
      'api/.env',
      'config/app.local.json',
    ]);
  }));
