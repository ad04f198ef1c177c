// Runs that have a real program and a written record, so that their times and costs are exact.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileOrThrow, freeze } from '../../src/runs/start.ts';
import { fileStore, newRunId } from '../../src/store/file-store.ts';
import { writeFiles } from './scratch.js';

export const START = new Date(2026, 2, 10, 12).getTime();

/** Each helper gives entries. `after` is the seconds since the entry before. */
const stageOf = (step) => step.replace(/.*\/|#\d+$/g, '');
export const spent = (usd, unpriced = 0) => ({ usd, inputTokens: 10, outputTokens: 1, unpriced });
export const opened = (epoch = 1, after = 0) => ({ type: 'run_opened', epoch, after });
export const closed = (status, more) => ({ type: 'run_closed', status, waivers: [], ...more });
export const began = (step, { kind = 'agent', attempt = 1, stage = stageOf(step), model } = {}) => ({
  type: 'step_started',
  step,
  stage,
  kind,
  attempt,
  model,
});
export const ended = (step, outcome, { after = 1, attempt = 1, spend, findings, data } = {}) => ({
  type: 'step_ended',
  step,
  attempt,
  after,
  spend,
  ending: outcome ? { kind: 'outcome', outcome, findings, data } : { kind: 'fault', cause: 'unavailable' },
});
export const worked = (step, outcome, more) => [began(step, more), ended(step, outcome, more)];
export const asked = (step, stage = stageOf(step), epoch = 1) => ({ type: 'gate_opened', step, stage, epoch });
export const answered = (step, choice, after = 0, by = 'someone') => ({
  type: 'gate_answered',
  step,
  choice,
  by,
  after,
});

export function pastRuns(dir, pipeline) {
  writeFiles(dir, {
    'pipeline.yaml': pipeline,
    'agents/worker.md': 'You work.',
    'agents/reader.md': '---\ntools: Read\n---\nYou read.',
  });
  const compiled = compileOrThrow({
    file: join(dir, 'pipeline.yaml'),
    projectDir: dir,
    variables: {},
    ownArtifactDir: '/artifacts',
  });
  const store = fileStore(join(dir, '.gatewalk'));
  async function add(entries, manifest) {
    const id = newRunId();
    const program = await freeze(store.run(id), compiled);
    await store.create({
      version: 1,
      id,
      pipeline: 'job',
      project: 'shop',
      runtime: 'claude',
      createdAt: START,
      ...manifest,
    });
    let at = START;
    const lines = [opened(), ...entries.flat(2)].map(({ after = 0, ...entry }) =>
      JSON.stringify({
        version: 1,
        at: (at += after * 1000),
        ...entry,
        ...(entry.type === 'run_opened' && { program }),
      }),
    );
    writeFileSync(join(dir, '.gatewalk/runs', id, 'record.jsonl'), `${lines.join('\n')}\n`);
    return id;
  }
  return { store, add };
}
