import { isAbsolute } from 'node:path';
import { isLive } from '../program/summary.ts';
import { watchLiveRun, type LiveRun } from '../runs/live-run.ts';
import { UNFINISHED_RUN } from '../runs/select.ts';
import type { GateView, RunView } from '../runs/view.ts';
import type { Desk } from './desk.ts';
import { interruption, type Dialog } from './dialog.ts';
import type { Page } from './display.ts';
import { drawHeading } from './heading.ts';
import type { Key } from './keys.ts';
import { createPanes, GATE, KEYS, OUTPUT, STAGES, tabStrip } from './panes.ts';
import { createQuestion, type Question } from './question.ts';
import { createActions } from './run-actions.ts';
import { createStagesPane, type Drawn } from './stages-pane.ts';
import { dim, filled, hintLine, rule, type Hint, type Line, type Size } from './text.ts';
import { ownersOf } from './tree.ts';

export interface RunPageOptions {
  id: string;
  /** Only this stage, and what is in it. */
  scope?: string;
  /** Called with the run now and after each change. */
  onView?(view: RunView): void;
  leave(): void;
  /** Goes to the list that it was opened from. */
  back?(): void;
}

/** One run: its panes, the gate that it is asking, and the keys. `done` settles as `watchLiveRun` does. */
export function openRunPage(
  desk: Desk,
  options: RunPageOptions,
  until: AbortSignal,
): Page & { done: Promise<unknown> } {
  const { id, scope } = options;
  const { redraw } = desk.display;
  const panes = createPanes(desk.session, id, redraw);
  const stages = createStagesPane(scope);
  const actions = createActions(desk, id);
  let progress: LiveRun | undefined;
  let question: Question | undefined;
  let dialog: Dialog | undefined;
  let pane = STAGES;

  const watch = watchLiveRun(desk.session, id, onProgress, until);

  function onProgress(now: LiveRun) {
    if (now.view !== progress?.view) options.onView?.(now.view);
    progress = now;
    if (dialog?.gate && !now.view.gates.some((gate) => gate.id === dialog?.gate))
      dialog = interruption(`${dialog.gate} was answered elsewhere, or closed. Your answer was not sent.`);
    redraw();
  }

  /** The budget's gate holds up every stage. */
  const isInScope = (owners: string[], gate: GateView) =>
    !scope || owners.includes(scope) || gate.id.startsWith('run/');
  const openGates = ({ view, outline }: LiveRun) =>
    view.gates.filter((gate) => !actions.answered.has(gate.id) && isInScope(ownersOf(outline, gate), gate));

  function ask(gate: GateView | undefined) {
    question = gate && createQuestion(gate, redraw);
    pane = gate ? GATE : STAGES;
    panes.forgetTexts();
    panes.forgetPlaces();
  }

  function draw(size: Size): Line[] {
    if (!progress) return [[dim(` Reading run ${id}…`)], ...desk.drawNotice(size.columns)];
    const { columns, rows } = size;
    const gates = openGates(progress);
    const asked = () => gates.findIndex((gate) => gate.id === question?.gate.id);
    if (asked() < 0 && (question || gates[0])) ask(gates[0]);
    const names = [...panes.namesFor(progress, question?.gate), ...(pane === KEYS ? [KEYS] : [])];
    if (!names.includes(pane)) pane = STAGES;
    const asking = question?.draw(columns, gates.length > 1 ? `gate ${asked() + 1} of ${gates.length}` : '');
    const foot = [
      ...(asking?.lines ?? [rule(columns)]),
      ...desk.drawNotice(columns),
      ...(dialog?.draw(size) ?? [hintLine(hintsFor(progress.view, gates.length), columns)]),
    ];
    const head = drawHeading(progress, columns, scope);
    const room = { columns, rows: Math.max(1, rows - head.length - 1 - foot.length) };
    const { lines, position, steps = [] } = drawPane(progress, room, asking?.isPromptCut ?? false);
    watch.show(steps);
    const tabs = rule(columns, tabStrip(names, pane, columns - position.length - 8), position ? [dim(position)] : []);
    return [...head, tabs, ...filled(lines, room.rows), ...foot].slice(-rows);
  }

  function drawPane(now: LiveRun, room: Size, isPromptCut: boolean): Drawn {
    if (pane === STAGES) return stages.draw(now, room);
    if (pane === OUTPUT) return stages.drawOutput(now, room);
    return panes.pagerOf(pane).draw(panes.docOf(pane, now, question?.gate, isPromptCut), room);
  }

  const artifact = () => (isAbsolute(pane) ? pane : question?.gate.artifacts[0]);

  function hintsFor({ status, halting }: RunView, gates: number): Hint[] {
    const choices = question?.gate.choices.length ?? 0;
    const hints: (Hint | false)[] = [
      choices > 0 && [choices > 9 ? '←→' : `1-${choices}`.replace(/^1-1$/, '1'), 'answer'],
      ['Tab', 'panes'],
      gates > 1 && ['n', 'next gate'],
      artifact() !== undefined && ['e', 'edit'],
      options.back ? ['Esc', 'runs'] : false,
      ['d', isLive(status) ? 'detach' : 'leave'],
      !stages.isFollowing() && pane === STAGES && ['f', 'follow'],
      ['↑↓', pane === STAGES ? 'choose' : 'scroll'],
      isLive(status) && halting !== 'cancelled' && ['p', halting ? 'go on' : 'pause'],
      UNFINISHED_RUN.test(status) && ['s', 'steer'],
      UNFINISHED_RUN.test(status) && ['x', 'cancel'],
      ['?', 'keys'],
    ];
    return hints.filter((hint) => hint !== false);
  }

  function press(key: Key) {
    // What was typed ahead, while the command started, was not meant for this.
    if (!progress) return;
    desk.tell(undefined);
    const result = dialog?.press(key);
    if (result === 'closed') {
      dialog = undefined;
      question?.unselect();
    } else if (result === 'passed') browse(key.name, progress);
    else if (!result && !command(key.name, progress)) browse(key.name, progress);
  }

  function editArtifact(file: string) {
    pane = file;
    actions.edit(file, panes.forgetTexts);
  }

  /** Gives whether the key was one of its own. */
  function command(key: string, now: LiveRun) {
    const { view } = now;
    const choice = question?.press(key);
    const [gates, file] = [openGates(now), artifact()];
    const after = gates.findIndex((gate) => gate.id === question?.gate.id) + 1;
    const rowGate = gates.find((gate) => gate.id === stages.chosen()?.live?.id);
    if (question && choice !== undefined) dialog = actions.answer(question.gate.id, choice);
    else if (key === 'enter' && pane === STAGES && rowGate) ask(rowGate);
    else if (key === 'enter' && pane === STAGES) pane = OUTPUT;
    else if (key === 'n' && gates.length > 1) ask(gates[after % gates.length]);
    else if (key === 'e' && file) editArtifact(file);
    else if (key === 'p' && isLive(view.status)) actions.pause(view);
    else if (key === 's' && UNFINISHED_RUN.test(view.status)) dialog = actions.steer();
    else if (key === 'x' && UNFINISHED_RUN.test(view.status)) dialog = actions.cancel();
    else if (key === 'd' || key === 'q') options.leave();
    else return false;
    return true;
  }

  function browse(key: string, now: LiveRun) {
    const names = panes.namesFor(now, question?.gate);
    const [home = STAGES] = names;
    if (key === 'tab') pane = names[names.indexOf(pane) + 1] ?? home;
    else if (key === 'shift-tab') pane = names.at(Math.max(0, names.indexOf(pane)) - 1) ?? home;
    else if (key === '?') pane = pane === KEYS ? home : KEYS;
    else if (key === 'escape' && pane === home) options.back?.();
    else if (key === 'escape') pane = home;
    else if (pane === STAGES) stages.press(key);
    else if (pane === OUTPUT) stages.scrollOutput(key);
    else panes.pagerOf(pane).press(key);
  }

  return { draw, press, done: watch.done };
}
