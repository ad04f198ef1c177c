import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RefusedError } from '../src/notices/channel.ts';
import { isInCmux, showProgress } from '../src/notices/cmux.ts';
import { channels, openChannels } from '../src/notices/index.ts';
import { wordNotice } from '../src/notices/wording.ts';
import { messageOf } from '../src/program/errors.ts';
import type { Delivery, Notice } from '../src/program/notice.ts';
import type { Program } from '../src/program/program.ts';
import type { GateText, RunContext } from '../src/program/specs.ts';
import type { RunProgress, RunSummary } from '../src/program/summary.ts';
import { shortDigestOf } from '../src/store/digest.ts';
import { createOnce, inTurn } from '../src/store/files.ts';
import type { RunStore } from '../src/store/store.ts';
import type { Dependencies } from './dependencies.ts';

/** What a notice is about. Without a gate, it is the run's end. */
export interface Occasion {
  summary: Pick<RunSummary, 'id' | 'program' | 'epoch' | 'status' | 'spend' | 'reason' | 'waivers'>;
  gate?: RunSummary['gates'][number];
  /** From 1. */
  reminder?: number;
}

const settledFile = (store: RunStore, key: string) => join(store.stepDir('notices:'), key);

async function surroundings(
  { store: all, environments }: Dependencies,
  { id, program, epoch }: Pick<RunSummary, 'id' | 'program' | 'epoch'>,
) {
  const store = all.run(id);
  const [{ context }, claim] = await Promise.all([store.get<Program>(program), store.currentEpoch()]);
  const env = claim?.epoch === epoch ? await environments.read(claim.ticket) : undefined;
  return env && env.GATEWALK_NOTIFY !== 'off'
    ? { store, context, env, settings: (await store.get<RunContext>(context)).notifications }
    : undefined;
}

async function compose(store: RunStore, { summary, gate, reminder }: Occasion): Promise<Notice> {
  const { id: run, epoch, status, spend, reason, waivers } = summary;
  const { pipeline, project, title: task } = await store.manifest();
  const event = gate ? (reminder ? 'reminder' : 'gate') : (status as Notice['event']);
  const state = gate
    ? `${reminder ? 'still ' : ''}needs you at ${gate.stage}`
    : `${status}${waivers.length > 0 ? ', with waivers' : ''}`;
  const why =
    reason &&
    ('cause' in reason
      ? reason.detail && (await store.get<string>(reason.detail))
      : `It ended in "${reason.outcome}".`);
  const detail = gate
    ? (await store.get<GateText>(gate.text)).prompt
    : reason && `${reason.step}: ${why ?? `It was stopped.`}`;
  return {
    version: 1,
    id: shortDigestOf([run, epoch, gate?.id, reminder]),
    event,
    at: new Date().toISOString(),
    run,
    ...wordNotice({ pipeline, project }, state, [task, detail, `gatewalk status ${run}`]),
    gate: gate && { id: gate.id, choices: gate.choices },
    costUsd: Number(spend.usd.toFixed(6)),
  };
}

/** Readies a notice for each channel that is open. Each keeps the run's environment until it is through, as the run may end first. */
export async function announce(dependencies: Dependencies, occasion: Occasion): Promise<Delivery[]> {
  const around = await surroundings(dependencies, occasion.summary);
  if (!around) return [];
  const { store, context, env, settings } = around;
  const open = openChannels(settings, env);
  if (open.length === 0) return [];
  const composed = await compose(store, occasion);
  const notice = await store.put(composed);
  const deliveries = open
    .map((channel) => ({
      run: occasion.summary.id,
      notice,
      context,
      channel,
      key: shortDigestOf([composed.id, channel]),
    }))
    .filter(({ key }) => !existsSync(settledFile(store, key)));
  await Promise.all(deliveries.map(({ key }) => dependencies.environments.save(key, env)));
  return deliveries;
}

/** Says whether it is over: sent, out of date, or given up. Otherwise it is to be tried again. */
export async function deliver(
  dependencies: Dependencies,
  { delivery, isLastTry }: { delivery: Delivery; isLastTry: boolean },
) {
  const { run, channel, key } = delivery;
  const store = dependencies.store.run(run);
  const [notice, { notifications }, { projectDir }, record, env] = await Promise.all([
    store.get<Notice>(delivery.notice),
    store.get<RunContext>(delivery.context),
    store.manifest(),
    store.recordReader()(),
    dependencies.environments.read(key),
  ]);
  const isAnswered = record.some((entry) => entry.type === 'gate_answered' && entry.step === notice.gate?.id);
  try {
    if (env && !isAnswered && !existsSync(settledFile(store, key)))
      await channels[channel].send(notice, notifications, env, existsSync(projectDir) ? projectDir : tmpdir());
  } catch (error) {
    const isOver = isLastTry || error instanceof RefusedError;
    const text = `The notice "${notice.gate?.id ?? notice.event}" ${isOver ? 'could not be sent' : 'failed, and will be sent again,'} by ${channel}. ${messageOf(error)}`;
    if (isOver || (await createOnce(`${settledFile(store, key)}.failed`, '')))
      await store.append({ type: 'remark', text: await store.put(text) });
    if (!isOver) return false;
  }
  await createOnce(settledFile(store, key), '');
  await dependencies.environments.remove(key);
  return true;
}

/** Only the latest progress matters, so it is neither waited for nor tried again. Says whether anything shows it. */
export async function reportProgress(
  dependencies: Dependencies,
  { summary, progress }: { summary: Parameters<typeof surroundings>[1]; progress: RunProgress },
) {
  const around = await surroundings(dependencies, summary);
  if (!around || !isInCmux(around.settings, around.env)) return false;
  inTurn(`progress of ${summary.id}`, () => showProgress(progress, around.env)).catch(() => {});
  return true;
}
