import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import { answerGate } from '../runs/answer.ts';
import { listArtifacts, readArtifact } from '../runs/artifacts.ts';
import { consequencesAt } from '../runs/consequences.ts';
import { cancelRun, pauseRun } from '../runs/control.ts';
import { changeAtGate, changesOf, filePatch, type ChangedFile } from '../runs/diff.ts';
import { engineStatus } from '../runs/operate.ts';
import { outlineRun, previewAgent } from '../runs/outline.ts';
import { resumeFromPage } from '../runs/page-session.ts';
import type { Session } from '../runs/session.ts';
import { runStats } from '../runs/stats/index.ts';
import { steerRun } from '../runs/steer.ts';
import { findStep, readLogPage, stepDetail } from '../runs/step-detail.ts';
import { openTimeline } from '../runs/timeline.ts';
import { listRuns, viewRun } from '../runs/view.ts';
import { bodyOf, findRun, queryOf } from './requests.ts';

const MAX_BODY_BYTES = 2 ** 20;
const MAX_FILES = 3000;

export interface About {
  temporalUi: string | null;
}

export interface ChangeListing {
  from: string;
  to: string;
  files: ChangedFile[];
  /** How many more there are. */
  leftOut: number;
}

const text = z.string();
const count = z.coerce.number().int().nonnegative().optional();
const flag = z.boolean().optional();
const statsFilter = z.object({ pipeline: text, project: text, since: text, scripted: z.stringbool() }).partial();

export function createApi(session: Session) {
  const api = new Hono();
  api.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.json({ error: 'The body is over 1 MB.' }, 413) }));
  api.get('/about', async (c) => c.json({ temporalUi: (await engineStatus(session)).temporalUi } satisfies About));

  api.get('/runs', async (c) => c.json(await listRuns(session)));
  api.get('/stats', async (c) => c.json(await runStats(session, queryOf(c, statsFilter))));
  api.route('/runs/:run', runApi(session));
  return api;
}

function runApi(session: Session) {
  const api = new Hono<{ Variables: { id: string } }>();
  api.use(async (c, next) => {
    c.set('id', await findRun(session, c.req.param('run') ?? ''));
    await next();
  });

  const get = <T>(path: string, query: z.ZodType<T>, read: (id: string, query: T) => Promise<object>) =>
    api.get(path, async (c) => c.json(await read(c.var.id, queryOf(c, query))));
  const post = <T>(path: string, body: z.ZodType<T>, act: (id: string, body: T) => Promise<object>) =>
    api.post(path, async (c) => c.json(await act(c.var.id, await bodyOf(c, body))));
  const nothing = z.object({});

  get('/', nothing, (id) => viewRun(session, id));
  get('/outline', nothing, (id) => outlineRun(session, id));
  get('/timeline', nothing, (id) => openTimeline(session, id)());
  get('/prompt', z.object({ stage: text }), (id, { stage }) => previewAgent(session, id, stage));
  get('/step', z.object({ step: text }), (id, { step }) => stepDetail(session, id, step));
  get('/consequences', z.object({ gate: text }), (id, { gate }) => consequencesAt(session, id, gate));
  get('/log', z.object({ step: text, launch: count, before: count }), async (id, { step, ...page }) =>
    readLogPage(session, id, (await findStep(session, id, step)).step, page),
  );
  get('/artifacts', nothing, (id) => listArtifacts(session, id));
  get('/artifact', z.object({ path: text }), (id, { path }) => readArtifact(session, id, path));
  get('/changes', z.object({ gate: text.optional(), step: text.optional() }), async (id, { gate, step }) => {
    const changes = await (gate === undefined ? changesOf(session, id, step) : changeAtGate(session, id, gate));
    const listings = changes.map(async (change): Promise<ChangeListing> => {
      const files = await change.files({ renames: true });
      const leftOut = Math.max(0, files.length - MAX_FILES);
      return { from: change.from, to: change.to, files: files.slice(0, MAX_FILES), leftOut };
    });
    return Promise.all(listings);
  });
  get('/patch', z.object({ from: text, to: text, path: text, was: text.optional() }), (id, { path, was, ...trees }) =>
    filePatch(session, id, trees, was ? [was, path] : [path]),
  );

  // A stage's name would also fit its later gates, which a stale page has not shown.
  const gate = text.regex(/#\d/, 'Give the id of the gate, such as "ship#1"');
  post('/answer', z.strictObject({ gate, choice: text, feedback: text.optional() }), (id, answer) =>
    answerGate(session, id, answer),
  );
  post('/steer', z.strictObject({ text }), (id, body) => steerRun(session, id, body.text));
  post('/pause', z.strictObject({ now: flag }), (id, { now = false }) => pauseRun(session, id, { now }));
  post('/cancel', z.strictObject({}), (id) => cancelRun(session, id));
  const resume = z
    .strictObject({ frozen: flag, reload: flag, budgetUsd: z.number().positive().optional() })
    .refine(({ frozen, reload }) => !(frozen && reload), 'Give "frozen" or "reload", not both');
  post('/resume', resume, async (id, options) => {
    await resumeFromPage(session, id, options);
    return viewRun(session, id);
  });
  return api;
}
