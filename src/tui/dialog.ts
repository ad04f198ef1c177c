// What takes the keys for a moment, on the last rows of the screen.
import { drawField, edit, EMPTY_FIELD, textOf, type Field } from './field.ts';
import type { Key } from './keys.ts';
import { gap, hintLine, span, type Line, type Size } from './text.ts';

export interface Dialog {
  /** The gate that it is about. */
  gate?: string;
  draw(size: Size): Line[];
  /** A key that it `passed` is for the pane above. */
  press(key: Key): 'taken' | 'passed' | 'closed';
}

/** What has been typed, and is kept until it has been sent. */
export interface Draft {
  field?: Field;
}

export function askText(title: () => string, draft: Draft, send: (text: string) => void): Dialog {
  return {
    draw: ({ columns, rows }) => [
      [gap(1), span(title(), 'cyan')],
      ...drawField(draft.field ?? EMPTY_FIELD, columns, Math.max(1, Math.floor(rows / 4))),
      hintLine(
        [
          ['Enter', 'send'],
          ['Ctrl-J', 'new line'],
          ['Tab', 'panes'],
          ['↑↓', 'scroll'],
          ['Esc', 'back'],
        ],
        columns,
      ),
    ],
    press(key) {
      const field = draft.field ?? EMPTY_FIELD;
      if (key.name === 'enter') send(textOf(field));
      if (key.name === 'enter' || key.name === 'escape') return 'closed';
      const edited = edit(field, key);
      draft.field = edited ?? field;
      return edited ? 'taken' : 'passed';
    },
  };
}

export const confirm = (question: string, yes: () => void): Dialog => ({
  draw: ({ columns }) => [
    [gap(1), span(question, ['bold', 'red'])],
    hintLine(
      [
        ['y', 'yes'],
        ['any other key', 'no'],
      ],
      columns,
    ),
  ],
  press({ name }) {
    if (name === 'y') yes();
    return 'closed';
  },
});

/** For someone who is still typing: the rest of their sentence must not be taken for commands. */
export const interruption = (news: string): Dialog => ({
  draw: ({ columns }) => [[gap(1), span(news, 'yellow')], hintLine([['Enter', 'go on']], columns)],
  press: ({ name }) => (name === 'enter' || name === 'escape' ? 'closed' : 'taken'),
});
