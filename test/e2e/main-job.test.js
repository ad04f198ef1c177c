import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, pathUnder, structured, write } from '../support/model.js';
import { until } from '../support/scratch.js';
import { agent, command, createWorld, gate, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const VERDICTS = { pass: 'VERDICT: PASS', fail: 'VERDICT: FAIL' };

test('the real claude repairs a repository, and a second process opens the gate', async () => {
  const project = await world.project({
    name: 'a pröject (with [odd] names)',
    files: {
      'add.mjs': 'export const add = (a, b) => a - b;\n',
      'add.test.mjs':
        "import assert from 'node:assert';\nimport { add } from './add.mjs';\nassert.equal(add(2, 3), 5);\n",
      'CLAUDE.md': 'House rule: keep functions short.\n',
      'agents/reviewer.md': '---\ntools: Read, Grep\nmodel: haiku\n---\nYou are the reviewer.\n',
    },
    pipeline: {
      model: 'sonnet',
      loops: { repair: 2 },
      stages: [
        agent('implement', { task: '{task}', output: '{artifact_dir}/notes.md', effort: 'high' }),
        command('test', 'node add.test.mjs', { on: { fail: { goto: 'implement', loop: 'repair' } } }),
        { name: 'review', agent: 'reviewer', task: 'Review.', inputs: '{artifact_dir}/notes.md', verdicts: VERDICTS },
        gate('ship', { prompt: 'Ship after {{stages.test.exit_code}}?' }),
      ],
    },
    model(request) {
      if (request.system.includes('You are the reviewer.')) {
        const notes = /## Inputs\n\n- (.+)/.exec(request.all)[1];
        return request.turn === 0
          ? { tool: { name: 'Read', input: { file_path: notes } } }
          : `${request.last}\n\n**Verdict: pass**`;
      }
      const operator = request.all.includes('## Previous Evaluation') ? '+' : '*';
      const output = pathUnder('## Output', request);
      const edit = bash(`echo 'export const add = (a, b) => a ${operator} b;' > add.mjs`);
      const look = { tool: { name: 'Read', input: { file_path: output } } };
      return [edit, look, write(output, `Used ${operator}.`), 'Done.'][request.turn];
    },
  });

  const run = await project.follow('Fix add()');
  await until(() => run.output.stdout.includes(`gatewalk approve ${run.id}`));
  const waiting = await project.json('status', run.id.slice(0, 6));
  expect(waiting).toMatchObject({ status: 'waiting', workspace: project.dir, costComplete: true });
  expect(waiting.gates).toMatchObject([
    { id: 'ship#1', stage: 'ship', prompt: 'Ship after 0?', choices: ['approve', 'reject'] },
  ]);
  expect(waiting.gates[0].findings.text).toContain('Used +.');
  expect(await project.gw('approve', run.id)).toMatchObject({ code: 0 });

  const { code, stdout } = await run.done;
  expect(code).toBe(0);
  expect(stdout).toMatch(/✗ test#1[^]*✓ test#2[^]*✓ passed/);
  expect(project.read('add.mjs')).toContain('a + b');
  expect(project.git('status', '--short')).toBe('M add.mjs');
  expect(readFileSync(join(waiting.artifactDir, 'notes.md'), 'utf8')).toBe('Used +.');

  const [first, , , , second] = project.requests;
  expect(project.requests).toHaveLength(10);
  expect(first.tools).toEqual(['Bash', 'Edit', 'Read', 'Write']);
  expect(first.model).toContain('sonnet');
  expect(first.body.output_config.effort).toBe('high');
  expect(first.all).toContain('House rule');
  expect(second.all).toMatch(/## Previous Evaluation[^]*6 == 5/);
  expect(project.requests.at(-1).tools).toEqual(['Grep', 'Read']);
  const view = await project.json('status', run.id);
  expect(view.tokens).toEqual({ input: 1000, output: 200 });
  expect(view.costUsd).toBeGreaterThan(0);
  expect((await project.gw('logs', run.id)).stdout).toMatch(/Bash: echo 'export[^]*AssertionError/);
});

test('the demo fails a real test once, repairs it, and says that it is scripted', async () => {
  const { code, stdout, stderr } = await world.gw('demo');
  expect(stdout).toMatch(/are scripted[^]*✗ test#1[^]*✓ test#2[^]*✓ review#1[^]*answered automatically[^]*✓ passed/);
  expect(code).toBe(0);
  const cwd = /repository: (.+)/.exec(stderr)[1];
  expect(execFileSync('git', ['status', '--short'], { cwd, env: world.env, encoding: 'utf8' })).toBe(' M median.mjs\n');
});

test('the demo runs with the real claude too', async () => {
  const fixed =
    'export const median = (n) => ((s) => (s[(s.length - 1) >> 1] + s[s.length >> 1]) / 2)([...n].sort((a, b) => a - b));';
  const project = await world.project({
    pipeline: '',
    model({ system, turn }) {
      if (system.includes('You write the plan')) return 'Sort by value.';
      if (system.includes('fit to keep')) return 'VERDICT: PASS';
      return turn === 0 ? bash(`echo '${fixed}' > median.mjs`) : 'IMPLEMENTATION COMPLETE';
    },
  });
  expect(await project.json('demo', '--runtime', 'claude')).toMatchObject({ status: 'passed', runtime: 'claude' });
  expect(project.requests.map(({ model }) => /opus|sonnet/.exec(model)[0])).toEqual([
    'opus',
    'sonnet',
    'sonnet',
    'sonnet',
  ]);
});

test('a missing verdict is asked for once, in the same conversation', async () => {
  const project = await world.project({
    pipeline: {
      stages: [
        agent('review', { verdicts: VERDICTS }),
        command('keep', 'printf %s "$S" > said', { env: { S: '{review.summary}' } }),
      ],
    },
    model: ({ turn }) => (turn === 0 ? 'Looks fine to me.' : 'VERDICT: PASS'),
  });
  const view = await project.run();
  expect(view.status).toBe('passed');
  expect(project.requests.map(({ turn }) => turn)).toEqual([0, 1]);
  expect(project.read('said')).toBe('Looks fine to me.\n\nVERDICT: PASS');
  expect(view.tokens.input).toBe(200);
});

test('verdicts that disagree twice fail the run, and follow no route', async () => {
  const project = await world.project({
    pipeline: {
      stages: [agent('review', { verdicts: VERDICTS, on: { fail: 'next' } }), command('after', 'touch after')],
    },
    model: () => 'VERDICT: PASS\nVERDICT: FAIL',
  });
  const view = await project.run();
  expect(view).toMatchObject({
    status: 'failed',
    reason: { step: 'review#1', message: expect.stringContaining('disagree') },
  });
  expect(project.requests).toHaveLength(2);
  expect(project.read('after')).toBeUndefined();
});

test("a file left by an earlier run is not taken for the step's output", async () => {
  const project = await world.project({
    files: { 'plan.md': 'An old plan.' },
    pipeline: { stages: [agent('plan', { output: 'plan.md' })] },
  });
  const view = await project.run();
  expect(view).toMatchObject({
    status: 'failed',
    reason: { message: expect.stringContaining('was not written by this step') },
  });
  expect(project.read('plan.md')).toBe('An old plan.');
});

test('a reviewer that says FAIL does not pass a stage whose verdicts were forgotten', async () => {
  const project = await world.project({
    pipeline: { stages: [agent('review')] },
    model: () => '- a bug\n\nVERDICT: FAIL',
  });
  expect(await project.run()).toMatchObject({
    status: 'failed',
    reason: { message: expect.stringContaining('has no "verdicts"') },
    tokens: { input: 100 },
  });
});

test('an agent whose every tool call is denied has not passed', async () => {
  const project = await world.project({
    pipeline: { stages: [agent('work')] },
    model: ({ turn }) => (turn === 0 ? write(join(world.root, 'outside.txt'), 'x') : 'All done!'),
  });
  expect((await project.run()).reason.message).toContain('Every tool call was denied');
});

test('a read-only agent has its message saved, and can write its outputs and nothing else', async () => {
  const project = await world.project({
    pipeline: {
      stages: [
        agent('survey', { read_only: true, output: 'docs/survey.md', outputs: { size: 'small or large' } }),
        command('small', 'touch small', { when: 'survey.size == small' }),
        command('large', 'touch large', { when: 'survey.size == large' }),
      ],
    },
    model: (request) =>
      [write('stray.txt', 'x'), write(pathUnder('## Structured Outputs', request), '{"size":"small"}'), 'It is small.'][
        request.turn
      ],
  });
  expect(statuses(await project.run())).toEqual({ survey: 'passed', small: 'passed', large: 'skipped' });
  expect(project.read('docs/survey.md')).toBe('It is small.\n');
  expect(project.read('stray.txt')).toBeUndefined();
});

test('a schema is loosened for the model, and the result is held to the original', async () => {
  const variant = (outcome, more) => ({
    properties: { outcome: { const: outcome }, ...more },
    required: ['outcome', ...Object.keys(more)],
  });
  const schema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    oneOf: [
      variant('approve', { link: { type: 'string', format: 'uri' } }),
      variant('revise', { issues: { type: 'array' } }),
    ],
  };
  const results = [
    { outcome: 'revise', issues: [{ file: 'a.js', why: 'slow' }] },
    { outcome: 'approve', link: 'not a link' },
    { outcome: 'approve', link: 'urn:ok' },
  ];
  const project = await world.project({
    files: { 'review.json': JSON.stringify(schema) },
    pipeline: {
      stages: [
        agent('build'),
        agent('review', {
          schema: 'review.json',
          outputs: { where: '/link' },
          on: { revise: { goto: 'build', loop: 'again' } },
        }),
        command('keep', 'echo "$LINK" > link', { env: { LINK: '{review.where}' } }),
      ],
    },
    model: ({ tools }) => (tools.includes('StructuredOutput') ? structured(results.shift()) : 'Built.'),
  });
  expect((await project.run()).status).toBe('passed');
  expect(project.requests[2].all).toMatch(/## Previous Evaluation[^]*file: a\.js/);
  expect(project.requests[4].last).toContain('must match format "uri"');
  expect(project.lines('link')).toEqual(['urn:ok']);
});

test('"conversation: continue" goes on with the same conversation, and counts its cost once', async () => {
  const run = async (conversation) => {
    const project = await world.project({
      pipeline: {
        stages: [agent('work', { verdicts: VERDICTS, on: { fail: { goto: 'work', loop: 'again', conversation } } })],
      },
      model: ({ all }) => (all.includes('## Previous Evaluation') ? 'VERDICT: PASS' : 'VERDICT: FAIL'),
    });
    return { costUsd: (await project.run()).costUsd, turns: project.requests.map(({ turn }) => turn) };
  };
  const [continued, fresh] = [await run('continue'), await run('fresh')];
  expect([continued.turns, fresh.turns]).toEqual([
    [0, 1],
    [0, 0],
  ]);
  expect(continued.costUsd).toBe(fresh.costUsd);
});

test('task files, operations, model aliases, turn limits and the permission mode all reach claude', async () => {
  const project = await world.project({
    files: {
      'gatewalk.yaml': {
        models: { fast: 'haiku' },
        agent_paths: 'team',
        permission_mode: 'acceptEdits',
        claude_config_dir: 'config',
      },
      'team/writer/agent.md': '---\nmodel: fast\n---\nYou write for {{project}}.',
      'team/writer/draft.md': 'Draft it.',
      'brief.md': '\uFEFFWrite about {braces}.',
    },
    pipeline: { stages: [{ name: 'write', agent: 'writer', operation: 'draft', task_file: 'brief.md', max_turns: 2 }] },
    model: () => bash('echo "$CLAUDE_CONFIG_DIR" > config-dir'),
  });
  const view = await project.run('-p', 'site');
  expect(view).toMatchObject({ status: 'failed', artifactDir: join(project.dir, 'docs/projects/site/pipeline') });
  expect(project.requests).toHaveLength(2);
  expect(project.requests[0]).toMatchObject({
    model: expect.stringContaining('haiku'),
    all: expect.stringContaining('# Task\n\nWrite about {braces}.'),
  });
  expect(project.requests[0].system).toContain('You write for site.\n\n---\n\nDraft it.');
  expect(project.lines('config-dir')).toEqual([join(project.dir, 'config')]);
  const stream = readFileSync(join(world.store, 'runs', view.id, 'steps/write#1/1/output.log'), 'utf8');
  expect(stream).toContain('"permissionMode":"acceptEdits"');
});
