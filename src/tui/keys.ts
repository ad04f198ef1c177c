import { emitKeypressEvents, type Key as Keypress } from 'node:readline';
import type { Readable } from 'node:stream';

/** Node's default holds a lone Esc back for half a second, in case it starts a sequence. */
const ESCAPE_MS = 40;

export interface Key {
  /** A character as typed, a name such as `up` or `ctrl-c`, or `paste`. */
  name: string;
  /** What it would add to a text. */
  text?: string;
}

const NAMES: Record<string, string> = { return: 'enter', enter: 'ctrl-j' };

function keyOf({ name = '', sequence = '', ctrl, meta, shift }: Keypress): Key {
  if (/^\P{Cc}+$/u.test(sequence)) return { name: sequence, text: sequence };
  const modifier = ctrl ? 'ctrl-' : meta && name !== 'escape' ? 'alt-' : shift ? 'shift-' : '';
  return { name: modifier + (NAMES[name] ?? name) };
}

/** A paste comes as one key, so that nothing in it is taken for a command. */
export function readKeys(input: Readable, listener: (key: Key) => void): () => void {
  let pasted: string[] | undefined;
  function onKeypress(_: unknown, key: Keypress) {
    if (key.name === 'paste-start') pasted = [];
    else if (key.name === 'paste-end') {
      listener({ name: 'paste', text: pasted?.join('').replace(/\r\n?/g, '\n') });
      pasted = undefined;
    } else if (pasted) pasted.push(key.sequence ?? '');
    else listener(keyOf(key));
  }
  // Of an interface, it reads only this.
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_MS } as never);
  input.on('keypress', onKeypress);
  return () => input.off('keypress', onKeypress);
}
