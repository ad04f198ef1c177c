import { once } from 'node:events';
import { styleText } from 'node:util';
import { CONTROLS, inert } from '../tui/inert.ts';

type Style = Parameters<typeof styleText>[0];

export { inert };

const isFancy = (stream: NodeJS.WriteStream) => stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

/** A stream, with colour added where a terminal wants it. */
export function screen(stream: NodeJS.WriteStream) {
  const paint = (style: Style, text: string) =>
    isFancy(stream) ? styleText(style, inert(text), { validateStream: false }) : inert(text);
  const write = (text: string) => void stream.write(`${text}\n`);
  let sink: (text: string) => void = write;
  return {
    stream,
    paint,
    /** Every value in the text must have been through `paint` or `inert`. */
    line: (text = '') => sink(text),
    /** Sends lines to the listener, until the function that it gives is called. */
    divert(listener: (text: string) => void) {
      sink = listener;
      return () => void (sink = write);
    },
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
