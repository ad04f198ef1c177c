import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { bundle, replayFailures } from '../support/replay.js';
import { ROOT } from '../support/tools.js';
import { readSaved } from './saved.js';

const saved = readSaved();

async function failuresWith(code, histories) {
  const nameOf = (id) => histories.find((each) => each.workflowId === id).name;
  return (await replayFailures(histories, code)).map(({ workflowId, what }) => `${nameOf(workflowId)}: ${what}`);
}

test('every saved history replays against the built workflow', async () => {
  expect(await failuresWith(bundle, saved)).toEqual([]);
});

test('a workflow that calls another activity does not', async () => {
  const changed = bundle.replace(/(command: ["'])runCommand/, '$1runAction');
  const retry = saved.filter(({ name }) => name === 'retry');
  expect(await failuresWith(changed, retry)).toEqual([expect.stringMatching(/^retry: DeterminismViolationError/)]);
});

test('they hold every kind of step, and every way in which a run waits or ends', () => {
  const index = readFileSync(join(ROOT, 'activities/actions/index.ts'), 'utf8');
  const actions = /^const actions.*\n([^}]+)/m.exec(index)[1].match(/(?<=^ {2})\w+/gm);
  expect(new Set(saved.flatMap(({ kinds }) => kinds))).toEqual(new Set(['agent', 'command', ...actions]));
  const events = new Set(saved.flatMap(({ history }) => history.events.map(({ eventType }) => eventType)));
  const wanted = [
    ...['SIGNALED', 'COMPLETED', 'FAILED', 'CANCELED', 'CONTINUED_AS_NEW'].map((end) => `WORKFLOW_EXECUTION_${end}`),
    'TIMER_FIRED',
    'TIMER_CANCELED',
    'ACTIVITY_TASK_CANCEL_REQUESTED',
    'CHILD_WORKFLOW_EXECUTION_STARTED',
  ];
  expect(wanted.filter((type) => !events.has(`EVENT_TYPE_${type}`))).toEqual([]);
  expect(saved.map(({ name }) => name)).toContain('notice');
});

test('they name no machine and no path', () => {
  const decoded = JSON.stringify(saved, (key, value) =>
    key === 'data' && typeof value === 'string' ? atob(value) : value,
  );
  expect(decoded).toContain('stages');
  expect(decoded).not.toMatch(/"\/\w|\(\/\w|\d@[a-z]/i);
  expect(decoded).not.toContain(`@${hostname()}`);
});
