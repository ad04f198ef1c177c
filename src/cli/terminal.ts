import { once } from 'node:events';
import { stripVTControlCharacters, styleText } from 'node:util';

type Style = Parameters<typeof styleText>[0];

// oxlint-disable-next-line no-control-regex -- these are what it removes
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes text from agents, commands and files safe to show: nothing in it can move the cursor or hide what follows. */
export const inert = (text: string) => stripVTControlCharacters(text).replace(CONTROLS, '');

export const isFancy = (stream: NodeJS.WriteStream) =>
  stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

/** A stream, with colour added where a terminal wants it. */
export function screen(stream: NodeJS.WriteStream) {
  const paint = (style: Style, text: string) =>
    isFancy(stream) ? styleText(style, inert(text), { validateStream: false }) : inert(text);
  return {
    stream,
    paint,
    /** Every value in the text must have been through `paint` or `inert`. */
    line: (text = '') => void stream.write(`${text}\n`),
    /** For output of any size: it waits while the reader is behind. */
    async pour(text: string | Buffer) {
      if (!stream.write(text)) await once(stream, 'drain');
    },
  };
}

export type Screen = ReturnType<typeof screen>;

export const stdout = screen(process.stdout);
export const stderr = screen(process.stderr);

/** JSON leaves some controls raw that a terminal would obey. */
export const toJson = (value: unknown, indent?: number) =>
  JSON.stringify(value, undefined, indent).replace(
    CONTROLS,
    (raw) => `\\u${raw.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const printJson = (value: unknown) => stdout.line(toJson(value, 2));
