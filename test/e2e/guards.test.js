import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { bash, structured, write } from '../support/model.js';
import { AGENT_CLIS } from '../support/tools.js';
import { agent, createWorld } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const tool = (name, input) => ({ tool: { name, input } });

/** Has the real claude make each call in turn, and gives what it was told about each. */
async function attempt(calls, { guards, stage, files, prepare, env } = {}) {
  const queue = [];
  const project = await world.project({
    pipeline: { stages: [agent('work', stage)] },
    files: { 'gatewalk.yaml': { guards }, ...files },
    env,
    model: () => queue.shift() ?? 'Done.',
  });
  prepare?.(project);
  queue.push(...(typeof calls === 'function' ? calls(project) : calls));
  const view = await project.run();
  const results = project.requests
    .slice(1)
    .map(({ body }) => body.messages.flatMap(({ content }) => content).findLast(({ type }) => type === 'tool_result'));
  return {
    project,
    view,
    told: project.requests.slice(1).map(({ last }) => last),
    refused: results.map((result) => result?.is_error === true),
  };
}

test('the built-in blocklist refuses what it should, and lets look-alikes through', async () => {
  const allowed = [
    'echo pip install --force-reinstall x > ran',
    `node -e 'require("fs").truncateSync("ran")'`,
    'mkdir gone && rm -r gone',
    'git push -q origin main',
  ];
  const denied = [
    'true && rm -rf precious',
    'git -C . push --force origin main',
    'git reset --hard',
    'git commit --allow-empty --no-verify -m x',
  ];
  const { project, refused } = await attempt([...allowed, ...denied].map(bash), {
    files: { 'precious/a': 'a', edited: 'before' },
    prepare(made) {
      made.git('init', '--quiet', '--bare', `${made.dir}.git`);
      made.git('remote', 'add', 'origin', `${made.dir}.git`);
      made.write({ edited: 'after' });
    },
  });
  expect(refused).toEqual([...allowed.map(() => false), ...denied.map(() => true)]);
  expect([project.read('precious/a'), project.read('edited'), project.git('rev-list', '--count', 'HEAD')]).toEqual([
    'a',
    'after',
    '1',
  ]);
});

test("the project's own rules add to it, and can lift it for one command", async () => {
  const guards = {
    deny_commands: ['migrate --fake', { pattern: String.raw`DELETE\s+FROM`, reason: 'Write a migration.' }],
    deny_remotes: ['production'],
    allow_commands: ['rm -rf build'],
  };
  const calls = [
    'sh manage migrate --fake',
    'sh manage "delete from orders"',
    'git fetch production',
    'sh manage migrate --fake-initial',
    'rm -rf build',
  ];
  const { project, refused, told } = await attempt(calls.map(bash), {
    guards,
    files: { manage: 'echo "$@" >> ran', 'build/a': '' },
    prepare: (made) => made.git('remote', 'add', 'production', made.dir),
  });
  expect(refused).toEqual([true, true, true, false, false]);
  expect([told[1], project.lines('ran'), existsSync(join(project.dir, 'build'))]).toEqual([
    expect.stringContaining('Write a migration.'),
    ['migrate --fake-initial'],
    false,
  ]);
});

test('denied paths hold by real path, from any folder, and for a search of the whole project', async () => {
  const files = {
    '.env': 'HIDDEN=1',
    '.env.example': 'SHOWN=1',
    'secrets/key': 'HIDDEN',
    'private/notes': 'HIDDEN',
    'src/a': '',
  };
  const calls = ({ dir }) => [
    tool('Read', { file_path: join(dir, '.env') }),
    tool('Read', { file_path: join(dir, 'innocent') }),
    write(join(dir, 'secrets/new'), 'x'),
    bash('cd src && cat ../private/notes'),
    tool('Read', { file_path: join(dir, '.env.example') }),
    tool('Grep', { pattern: 'HIDDEN|SHOWN', output_mode: 'content' }),
  ];
  const { refused, told } = await attempt(calls, {
    guards: { deny_paths: ['/private/'] },
    stage: { allowed_tools: ['Read', 'Write', 'Bash', 'Grep'] },
    files,
    prepare: ({ dir }) => symlinkSync('.env', join(dir, 'innocent')),
  });
  expect(refused).toEqual([true, true, true, true, false, false]);
  expect(told[4]).toContain('SHOWN');
  expect(told.join()).not.toMatch(/HIDDEN(?!\|)/);
});

test('a denied domain is refused, and another is not', async () => {
  // The stand-in for curl reaches nothing, and `localhost` is refused before any fetch.
  const curl = (url) => bash(`./curl ${url}`);
  const calls = [
    tool('WebFetch', { url: 'https://localhost:1/', prompt: 'x' }),
    curl('https://api.blocked.invalid/x'),
    curl('https://notblocked.invalid/x'),
  ];
  const { project, refused, told } = await attempt(calls, {
    guards: { deny_domains: ['blocked.invalid', 'localhost'] },
    stage: { allowed_tools: ['Bash', 'WebFetch', 'Edit'] },
    files: { curl: '#!/bin/sh\necho "$1" >> fetched' },
    prepare: ({ dir }) => chmodSync(join(dir, 'curl'), 0o755),
  });
  expect([refused, project.lines('fetched')]).toEqual([[true, true, false], ['https://notblocked.invalid/x']]);
  expect(told[0]).toMatch(/PreToolUse[^]*localhost/);
});

test('skills and subagents are granted by name, and a subagent is guarded too', async () => {
  const skill = (name) => ({
    [`.claude/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: A skill.\n---\nBody of ${name}.`,
  });
  const delegate = (type) => tool('Agent', { description: 'Help', prompt: 'Help.', subagent_type: type });
  const { project, told } = await attempt(
    [
      tool('Skill', { skill: 'tidy' }),
      tool('Skill', { skill: 'deploy' }),
      delegate('Explore'),
      delegate('helper'),
      bash('rm -rf precious'),
    ],
    {
      stage: { skills: ['tidy'], subagents: ['helper'] },
      files: {
        ...skill('tidy'),
        ...skill('deploy'),
        '.claude/agents/helper.md': '---\nname: helper\ndescription: Helps.\n---\nYou are the helper.',
        'precious/a': 'a',
      },
    },
  );
  expect(told[0]).toContain('Body of tidy.');
  expect(told[1]).not.toContain('Body of deploy.');
  expect(project.requests.map(({ system }) => system.includes('You are the worker.'))).toEqual([
    true,
    true,
    true,
    true,
    false,
    false,
    true,
  ]);
  expect(project.read('precious/a')).toBe('a');
});

test('a failing command after an edit goes back to the agent, for matching files only', async () => {
  const guards = {
    after_edit: [{ files: '*.js', run: 'echo "$GATEWALK_FILE" >> checked; node --check "$GATEWALK_FILE"' }],
  };
  const { project, told } = await attempt(
    [write('src/$(bad).js', 'let = ='), write('notes.md', 'let = ='), write('good.js', '1;')],
    { guards },
  );
  expect(told.map((text) => text.includes('SyntaxError'))).toEqual([true, false, false]);
  expect(project.lines('checked')).toEqual(['./src/$(bad).js', './good.js']);
});

describe('checks before finishing', () => {
  const guards = { before_finish: [{ run: 'test -e fixed || { echo not fixed; false; }' }], max_blocks: 2 };
  const schema = { properties: { outcome: { enum: ['pass'] } } };
  const result = structured({ outcome: 'pass' });

  test.each([
    ['a message', 'Done.', {}],
    ['a structured result', result, { schema }],
  ])('send back an agent that ends in %s, until they pass', async (_, ending, stage) => {
    const { project, view, told } = await attempt([ending, bash('touch fixed'), ending], { guards, stage });
    expect((await project.gw('logs', view.id)).stdout).toMatch(/↳ .*cannot finish yet/);
    expect([view.status, told[0]]).toEqual(['passed', expect.stringMatching(/cannot finish yet[^]*not fixed/)]);
  });

  test.each([
    ['a message', 'Done.', {}],
    ['a structured result', result, { schema }],
  ])('do so a bounded number of times, and then %s is no pass', async (_, ending, stage) => {
    const { view, project } = await attempt(Array(9).fill(ending), { guards, stage });
    expect(project.requests).toHaveLength(3);
    expect(view.reason).toMatchObject({
      message: 'It ended in "checks_failed".',
      details: expect.stringContaining('not fixed'),
    });
  });

  test('do not hold up an agent that cannot edit', async () => {
    expect((await attempt([], { guards, stage: { read_only: true } })).view.status).toBe('passed');
  });
});

describe("beside the project's own settings", () => {
  const files = { 'precious/a': 'a' };

  test('its hooks, rules and CLAUDE.md still apply', async () => {
    const hooks = {
      PreToolUse: [
        {
          matcher: 'Bash',
          hooks: [
            { type: 'command', command: 'grep -q forbidden && { echo House hook says no >&2; exit 2; } || true' },
          ],
        },
      ],
    };
    const own = {
      '.claude/settings.json': JSON.stringify({ hooks }),
      '.claude/rules/style.md': 'A house rule.',
      'CLAUDE.md': 'The house brain.',
    };
    const { project, told, refused } = await attempt([bash('echo forbidden'), bash('rm -rf precious'), bash('true')], {
      files: { ...files, ...own },
    });
    expect([refused, told[0]]).toEqual([[true, true, false], expect.stringContaining('House hook says no')]);
    expect([project.requests[0].all, project.requests[0].all]).toEqual([
      expect.stringContaining('A house rule.'),
      expect.stringContaining('The house brain.'),
    ]);
  });

  test.each([{ disableAllHooks: true }, { allowedHttpHookUrls: [] }])(
    '%j does not switch ours off',
    async (settings) => {
      const { project, refused } = await attempt([bash('rm -rf precious'), bash('true')], {
        files: { ...files, '.claude/settings.json': JSON.stringify(settings) },
      });
      expect([refused, project.read('precious/a')]).toEqual([[true, false], 'a']);
    },
  );

  test('a claude that does not load our hooks is stopped', async () => {
    const bin = join(world.root, 'safe-mode');
    const { view } = await attempt([], {
      env: { PATH: `${bin}:${world.env.PATH}` },
      prepare(project) {
        project.write({ '../safe-mode/claude': `#!/bin/sh\nexec '${AGENT_CLIS}/claude' --safe-mode "$@"` });
        chmodSync(join(bin, 'claude'), 0o755);
      },
    });
    expect(view).toMatchObject({
      status: 'paused',
      reason: { message: expect.stringContaining("did not load Gatewalk's hooks") },
    });
  });
});
