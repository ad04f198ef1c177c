import type { GateView } from '../runs/view.ts';
import { clip, dim, gap, rule, span, widthOf, wrap, type Line } from './text.ts';

/** Keys that were on their way when a gate appeared are no answer to it. */
const TYPEAHEAD_MS = 150;
const PROMPT_ROWS = 3;
const CHOICE_ROWS = 3;

export type Question = ReturnType<typeof createQuestion>;

/** A gate on the screen. No choice is selected at first, so that a stray Enter approves nothing. */
export function createQuestion(gate: GateView, redraw: () => void) {
  const { id, prompt, choices } = gate;
  let selected = -1;
  let arming: NodeJS.Timeout | undefined;
  let isArmed = false;

  function drawChoices(columns: number): Line[] {
    const rows: Line[] = [[]];
    let selectedRow = 0;
    for (const [index, choice] of choices.entries()) {
      const number = index < 9 ? `${index + 1} ` : '';
      const words =
        index === selected
          ? [gap(1), span(`[${number}${choice}]`, ['bold', 'inverse'])]
          : [gap(2), span(number, ['bold', 'yellow']), span(`${choice} `)];
      if (index > 0 && widthOf([...(rows.at(-1) ?? []), ...words]) > columns) rows.push([]);
      rows.at(-1)?.push(...words);
      if (index === selected) selectedRow = rows.length - 1;
    }
    const top = Math.max(0, selectedRow - CHOICE_ROWS + 1);
    return rows.slice(top, top + CHOICE_ROWS).map((row) => (isArmed ? row : []));
  }

  return {
    gate,
    /** Gives the choice that the key makes, if it makes one. */
    press(key: string): string | undefined {
      if (!isArmed) return undefined;
      if (key === 'right') selected = Math.min(selected + 1, choices.length - 1);
      if (key === 'left') selected = Math.max(selected - 1, 0);
      const isNumber = /^[1-9]$/.test(key) && Number(key) <= choices.length;
      if (isNumber) selected = Number(key) - 1;
      return isNumber || key === 'enter' ? choices[selected] : undefined;
    },
    unselect() {
      selected = -1;
    },
    draw(columns: number, among: string): { lines: Line[]; isPromptCut: boolean } {
      arming ??= setTimeout(() => {
        isArmed = true;
        redraw();
      }, TYPEAHEAD_MS);
      const rows = prompt
        .trim()
        .slice(0, 4 * PROMPT_ROWS * columns)
        .split('\n')
        .flatMap((line) => wrap([span(line, 'bold')], columns - 2));
      const isPromptCut = rows.length > PROMPT_ROWS;
      const shown = isPromptCut
        ? [...rows.slice(0, PROMPT_ROWS - 1), [dim('… the whole question is in the Gate pane')]]
        : rows;
      const title = rule(columns, [span(`? ${id}`, ['bold', 'yellow'])], among ? [span(among, 'yellow')] : []);
      const lines = [title, ...shown.map((row) => clip([gap(1), ...row], columns)), ...drawChoices(columns)];
      return { lines, isPromptCut };
    },
  };
}
