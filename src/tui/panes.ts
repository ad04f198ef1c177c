import { basename } from 'node:path';
import { messageOf } from '../program/errors.ts';
import { isLive } from '../program/summary.ts';
import type { LiveRun } from '../runs/live-run.ts';
import type { Session } from '../runs/session.ts';
import type { GateView } from '../runs/view.ts';
import { artifactDoc, diffDoc, gateDoc, HELP, note, outcomeDoc } from './docs.ts';
import { createPager, type Doc, type Pager } from './pager.ts';
import { dim, gap, span, widthOf, type Line } from './text.ts';

export const STAGES = 'Stages';
export const OUTPUT = 'Output';
export const GATE = 'Gate';
export const KEYS = 'Keys';
const DIFF = 'Diff';
const OUTCOME = 'Outcome';
const LOADING = note('Reading…');

interface Loaded {
  version: unknown;
  doc: Doc;
  isBusy: boolean;
}

/** The panes of one run, and the text and the place of each. An artifact's pane is named by its path. */
export function createPanes(session: Session, id: string, redraw: () => void) {
  const pagers = new Map<string, Pager>();
  const docs = new Map<string, Loaded>();

  /** The last text stays on the screen until the new one has been read. */
  function load(pane: string, version: unknown, read: () => Doc | Promise<Doc>): Doc {
    const last = docs.get(pane);
    if (last && (last.version === version || last.isBusy)) return last.doc;
    const result = read();
    const isBusy = result instanceof Promise;
    const loaded = { version, isBusy, doc: isBusy ? (last?.doc ?? LOADING) : result };
    docs.set(pane, loaded);
    if (isBusy)
      void result
        .catch((error: unknown) => note(messageOf(error)))
        .then((doc) => Object.assign(loaded, { doc, isBusy: false }))
        .then(redraw);
    return loaded.doc;
  }

  return {
    namesFor: ({ view }: LiveRun, gate: GateView | undefined) =>
      gate
        ? [GATE, ...new Set(gate.artifacts), DIFF, STAGES, OUTPUT]
        : [STAGES, OUTPUT, DIFF, ...(isLive(view.status) ? [] : [OUTCOME])],
    docOf(pane: string, { view, timeline }: LiveRun, gate: GateView | undefined, isPromptCut: boolean): Doc {
      if (pane === KEYS) return HELP;
      if (pane === OUTCOME) return load(pane, view, () => outcomeDoc(view));
      if (pane === GATE && gate) return load(pane, isPromptCut, () => gateDoc(gate, isPromptCut));
      if (pane !== DIFF) return load(pane, gate?.id, () => artifactDoc(session, id, pane));
      const version = gate?.id ?? timeline.filter(({ endedAt }) => endedAt).length;
      return load(pane, version, () => diffDoc(session, id, gate));
    },
    pagerOf(pane: string) {
      const pager = pagers.get(pane) ?? createPager();
      pagers.set(pane, pager);
      return pager;
    },
    /** So that files are read again when they are next shown. */
    forgetTexts: () => docs.clear(),
    forgetPlaces: () => pagers.clear(),
  };
}

/** The panes' names, without the first ones if the chosen one would not fit. */
export function tabStrip(panes: string[], chosen: string, columns: number): Line {
  const tabs = panes.map((pane) =>
    pane === chosen ? span(`[${basename(pane)}]`, ['bold', 'cyan']) : dim(` ${basename(pane)} `),
  );
  const at = panes.indexOf(chosen);
  let first = 0;
  while (first < at && widthOf(tabs.slice(first, at + 1)) + 2 > columns) first++;
  return first > 0 ? [dim('…'), gap(1), ...tabs.slice(first)] : tabs;
}
