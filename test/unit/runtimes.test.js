import { readCodexEvents } from '../../src/agents/runtimes/codex-events.ts';
import { compileProject } from '../support/compile.js';
import { agent } from '../support/world.js';

const filed = (matter) => `---\n${matter}\n---\nYou work.`;

function compiled({ stage, pipeline, config, matter, ...launch }) {
  const files = { ...(config && { 'gatewalk.yaml': config }), ...(matter && { 'agents/worker.md': filed(matter) }) };
  return compileProject({ ...pipeline, stages: [agent('work', stage)] }, { files, ...launch });
}

const [CLAUDE, CODEX] = [{ runtime: 'claude' }, { runtime: 'codex' }];

test.each([
  ['nothing', {}, 'claude'],
  ['the configuration', { config: CODEX }, 'codex'],
  ['the pipeline over the configuration', { config: CODEX, pipeline: CLAUDE }, 'claude'],
  ['the launch over the pipeline', { pipeline: CLAUDE, ...CODEX }, 'codex'],
  ['the agent file over the launch', { ...CLAUDE, matter: 'Runtime: Codex\r' }, 'codex'],
  ['the stage over the agent file', { matter: 'runtime: codex', stage: CLAUDE }, 'claude'],
])('the runtime is chosen by %s', (_, given, runtime) => {
  expect(compiled(given).spec(0).runtime).toBe(runtime);
});

test('an overlay moves one shipped agent, and leaves its model behind', () => {
  const files = { '.claude/agents/planner.md': '---\nruntime: codex\n---\n<!-- append -->\n' };
  const { spec } = compileProject({ stages: [agent('plan', { agent: 'planner' }), agent('work')] }, { files });
  expect([spec(0).runtime, spec(0).model, spec(1).runtime]).toEqual(['codex', undefined, 'claude']);
});

test('a role has a runtime of its own, and an included pipeline takes that of its includer', () => {
  const roles = { stages: [{ name: 'do', agent: 'worker' }], evaluator: { agent: 'judge', ...CODEX } };
  const files = { 'agents/judge.md': 'You judge.', 'inner.yaml': { stages: [agent('work')] } };
  const used = (pipeline) => compileProject(pipeline, { files }).context.needs.runtimes;
  const loop = { name: 'make', type: 'loop', task: 'Make it.', max_iterations: 2, ...roles };
  expect(used({ stages: [loop] })).toEqual({ claude: 'worker', codex: 'judge' });
  expect(used({ ...CODEX, stages: [{ name: 'in', type: 'pipeline', file: 'inner.yaml' }] })).toEqual({
    codex: 'worker',
  });
});

const BOTH = { models: { strong: { codex: 'big' } } };

test.each([
  [{ ...CODEX, matter: 'model: strong' }, undefined],
  [{ ...CODEX, matter: 'model: house-tuned' }, undefined],
  [{ matter: 'model: claude-opus-5\nruntime: codex' }, undefined],
  [{ ...CODEX, stage: { model: 'sonnet[1m]' } }, undefined],
  [{ ...CODEX, pipeline: { model: 'house-tuned' } }, undefined],
  [{ ...CODEX, stage: { model: 'fast' }, config: { models: { fast: 'house-tuned' } } }, undefined],
  [{ ...CODEX, matter: 'model: strong', config: BOTH }, 'big'],
  [{ matter: 'model: strong', config: BOTH }, 'opus'],
  [{ pipeline: { model: 'opus' }, matter: 'model: local\nruntime: codex' }, 'local'],
  [{ stage: CODEX, matter: 'model: gpt-6-sol' }, 'gpt-6-sol'],
  [{ stage: CLAUDE, pipeline: { ...CODEX, model: 'local' }, matter: 'model: fast' }, 'sonnet'],
])('with %j the model is %s', (given, model) => {
  expect(compiled(given).spec(0).model).toBe(model);
});

test.each([
  [{ pipeline: { budget_usd: 5 } }, /^pipeline.yaml:1 "worker" runs on codex, which reports no cost.*or use claude/],
  [{ stage: { max_turns: 3 } }, /^pipeline.yaml:5 .*"max_turns". Use "timeout"/],
  [{ stage: { skills: 'a' } }, /^pipeline.yaml:5 .*granted skills/],
  [{ matter: 'tools: Read, Agent' }, /^pipeline.yaml:3 .*granted subagents/],
  [{ stage: { allowed_tools: 'Bash(git log:*)' } }, /^pipeline.yaml:5 .*held to Bash\(git log:\*\)/],
  [{ matter: 'tools: mcp__docs__find' }, /granted mcp__docs__find.*mcp_profile/],
  [{ config: { guards: { deny_domains: 'example.com' } } }, /WebFetch to "deny_domains"/],
  [{ stage: { output: '.codex/notes.md' } }, /codex lets no agent write under .codex/],
])('%j is refused on codex alone', (given, message) => {
  expect(compiled({ ...given, ...CODEX }).errors).toEqual([expect.stringMatching(message)]);
  expect(compiled(given).errors).toEqual([]);
});

test.each([
  [{ stage: { runtime: 'codx' } }, /^pipeline.yaml:5 .*Did you mean "codex"/],
  [{ matter: 'runtime: codx' }, /^agents\/worker.md:2 .*Did you mean "codex"/],
  [{ stage: { ...CODEX, model: 'opus' } }, /"opus" is not a model of codex/],
  [{ config: { models: { strong: { codx: 'big' } } } }, /^gatewalk.yaml:3 .*codex/],
])('%j is a mistake', (given, message) => {
  expect(compiled(given).errors).toEqual([expect.stringMatching(message)]);
});

const read = (events, more) => readCodexEvents(events, { stderr: '', ...more });
const said = (text) => ({ type: 'item.completed', item: { type: 'agent_message', text } });

test.each([
  ['exceeded retry limit, last status: 429 Too Many Requests', 'unavailable'],
  ['unexpected status 503 Service Unavailable: x', 'unavailable'],
  ['stream disconnected before completion: Transport error', 'unavailable'],
  ['You’ve hit your usage limit. Try again later.', 'usage_limit'],
  ['Quota exceeded. Check your plan and billing details.', 'blocked'],
  ['Missing environment variable: `KEY`.', 'blocked'],
  ["Codex ran out of room in the model's context window.", 'unusable'],
])('after a verdict, "%s" is still %s', async (message, cause) => {
  const { end } = await read([said('VERDICT: PASS'), { type: 'turn.failed', error: { message } }]);
  expect(end).toMatchObject({ kind: 'failure', cause });
});

test("a usage limit's reset is read on the agent's own clock", async () => {
  const message = 'You’ve hit your usage limit. Try again at Jan 5th, 2099 1:45 PM.';
  const { end } = await read([{ type: 'turn.failed', error: { message } }], { timeZone: 'Asia/Tokyo' });
  expect(new Date(end.until).toISOString()).toMatch(/^2099-01-05T04:46:00/);
});

test('what codex says before a tool is not its final message', async () => {
  const call = { type: 'item.started', item: { type: 'command_execution' } };
  expect((await read([said('VERDICT: PASS'), call, { type: 'turn.completed' }])).end.message).toBe('');
});

test.each([
  ['```json\n{"a": 1}\n```', { a: 1 }],
  ['I would say {"a": 1}', undefined],
])('the result of %j is %j', async (text, result) => {
  expect((await read([said(text), { type: 'turn.completed' }], { schema: {} })).end.result).toEqual(result);
});
