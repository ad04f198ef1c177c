import { bash, structured } from '../support/model.js';
import { createWorld, statuses } from '../support/world.js';

const world = createWorld();
afterAll(world.close);

const worca = {
  loops: { rework: 1 },
  agents: { builder: { model: 'quick' } },
  models: { quick: 'haiku' },
  governance: { dispatch: { tools: { per_agent_allow: { builder: ['Bash', 'Write'] } } } },
  flow: {
    version: 1,
    stages: [
      { name: 'build', agent: 'builder' },
      {
        name: 'qa',
        outputs: { summary: '/report/summary', file: '/report/files/0' },
        on: { needs_rework: { goto: 'build', loop: 'rework' } },
      },
    ],
  },
};

test('the real claude runs a flow with a loop, an overlay and a locked-down agent', async () => {
  const project = await world.project({
    pipeline: '',
    files: {
      '.claude/settings.json': JSON.stringify({ worca }),
      '.claude/worca/agents/core/builder.md': 'Core.\n\n## Rules\n\n<!-- governance -->\nKeep it small.',
      '.claude/worca/agents/core/build.block.md': 'Build: {{work_request}}',
      '.claude/agents/builder.md': 'You are the builder, in round {{iteration}}.',
      '.claude/agents/build.block.md':
        '<!-- append -->\n{{#if stages.qa.summary}}Mend {{stages.qa.file}}: {{stages.qa.summary}}{{/if}}',
      '.claude/agents/qa.md': '---\ntools: Bash, Write\n---\nYou are the judge.',
      '.claude/schemas/build.json': '{ "type": "object", "properties": { "done": { "type": "boolean" } } }',
      '.claude/schemas/qa.json': JSON.stringify({
        type: 'object',
        properties: { outcome: { enum: ['success', 'needs_rework', 'unsure', 'reject'] }, report: { type: 'object' } },
      }),
    },
    model(request) {
      if (request.system.includes('You are the judge.')) {
        const outcome = project.read('greeting.txt') === 'hello\n' ? 'unsure' : 'needs_rework';
        const report = { summary: 'It is misspelt.', files: ['greeting.txt'] };
        return [bash('touch judged'), structured({ outcome, report })][request.turn] ?? 'Done.';
      }
      const word = request.all.includes('Mend greeting.txt: It is misspelt.') ? 'hello' : 'helo';
      const turns = [
        bash(`echo ${word} > greeting.txt`),
        bash('git add -A && git commit -m Mine'),
        structured({ done: true }),
      ];
      return turns[request.turn] ?? 'Done.';
    },
  });

  project.write({ 'notes.txt': 'Not committed.' });
  const { code, stdout, stderr } = await project.gw('run', '-f', '.claude/settings.json', 'Greet', '--json');
  expect(stderr).toContain('The custom agent "qa" has no tools');
  expect(code).toBe(0);
  expect(statuses(JSON.parse(stdout))).toEqual({ build: 'passed', qa: 'waived' });
  expect(project.read('greeting.txt')).toBe('hello\n');
  expect(project.read('judged')).toBeUndefined();
  expect(project.git('log', '--format=%s')).toBe('Start');

  const [first] = project.requests;
  expect(first.system).toMatch(/You are the builder, in round 1\.\s+## Rules[^]*Keep it small\./);
  expect(first.all).toContain('Build: Greet');
  expect(first.model).toContain('haiku');
  expect(first.tools).toEqual(['Bash', 'StructuredOutput', 'Write']);
  expect(project.requests.at(-1).tools).toEqual(['StructuredOutput']);
});
