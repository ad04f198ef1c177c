// Records the saved histories anew, from the build in dist/: node test/histories/record.js
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import protoUtils from '@temporalio/common/lib/proto-utils';
import { createHub } from '../support/hub.js';
import { createShortHistoryWorld } from '../support/short-histories.js';
import { replaceSaved } from './saved.js';
import { SCENES } from './scenes.js';

const NO_LIMIT = 10_000;

/** Temporal notes each process's id and host, also in the name of its sticky queue, and a failure has its stack. */
const anonymous = (key, value) =>
  key === 'stackTrace' ? '' : typeof value === 'string' ? value.replace(/^\d+@.*/, 'recorder') : value;

/** What the run's record and store say of its steps, which history knows only by their digests. */
function kindsOf(world, id) {
  const read = (...path) => readFileSync(join(world.store, 'runs', id, ...path), 'utf8');
  const program = read('blobs', /"program":"(\w+)"/.exec(read('record.jsonl'))[1]);
  const kinds = [...program.matchAll(/"spec":"(\w+)"/g)].map(([, spec]) => [
    spec,
    JSON.parse(read('blobs', spec)).kind,
  ]);
  return ({ events }) => {
    const inputs = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.input.payloads ?? []);
    const text = inputs.map(({ data }) => Buffer.from(data)).join('\n');
    return [...new Set(kinds.filter(([spec]) => text.includes(spec)).map(([, kind]) => kind))];
  };
}

async function play(world, name, { status, pipeline, files, play: act }) {
  const project = await world.project({ pipeline, files });
  const id = await act(project, world);
  const view = await project.json('wait', id);
  if (view.status !== status) throw new Error(`"${name}" is ${view.status}: ${JSON.stringify(view.reason)}`);
  const histories = await world.historiesOf(id);
  const found = histories.map((history, index) => ({
    name: histories.length > 1 ? `${name}-${index + 1}` : name,
    workflowId: id,
    kinds: kindsOf(world, id)(history),
    history,
  }));
  return [...found, ...(await retriedNotice(world, histories))];
}

async function retriedNotice(world, histories) {
  const started = histories.flatMap(({ events }) =>
    events.flatMap((event) => event.childWorkflowExecutionStartedEventAttributes ?? []),
  );
  for (const { workflowId } of started.map(({ workflowExecution }) => workflowExecution)) {
    await world.client.workflow.getHandle(workflowId).result();
    const [history] = await world.historiesOf(workflowId);
    if (history.events.some((event) => event.timerFiredEventAttributes))
      return [{ name: 'notice', workflowId, kinds: [], history }];
  }
  return [];
}

const recorded = [];
for (const limit of new Set(Object.values(SCENES).map(({ historyLimit }) => historyLimit))) {
  const world = await createShortHistoryWorld(limit ?? NO_LIMIT);
  try {
    await world.startWorker(await world.project({ pipeline: '', env: createHub(world).env }));
    for (const [name, scene] of Object.entries(SCENES).filter(([, each]) => each.historyLimit === limit)) {
      recorded.push(...(await play(world, name, scene)));
      console.log(name);
    }
  } finally {
    await world.close();
  }
}
replaceSaved(
  recorded.map((each) => ({ ...each, history: JSON.parse(protoUtils.historyToJSON(each.history), anonymous) })),
);
