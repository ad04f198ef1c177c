import { styleText } from 'node:util';
import { readKeys, type Key } from './keys.ts';
import { clip, type Line, type Size } from './text.ts';

const FRAME_MS = 25;
const CLOCK_MS = 1000;
/** The alternate screen, no cursor, no wrapping, and pastes that are marked as such. */
const TAKE = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const GIVE_BACK = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
const FATAL_SIGNALS = ['SIGHUP', 'SIGQUIT'] as const;

/** What fills the screen, and takes the keys. */
export interface Page {
  draw(size: Size): Line[];
  press(key: Key): void;
}

export type Display = ReturnType<typeof openDisplay>;

/** Takes over the terminal until `close`, and gives it back however the process ends. Only changed rows are written. */
export function openDisplay(on: { interrupt(): void; hangUp(): void }) {
  const { stdin, stdout } = process;
  let page: Page | undefined;
  let painted: string[] = [];
  let isTaken = false;
  let frame: NodeJS.Timeout | undefined;
  let paintedAt = 0;
  let loan: Promise<void> | undefined;

  function paint() {
    frame = undefined;
    const size = { columns: stdout.columns || 80, rows: stdout.rows || 24 };
    const lines = isTaken && page?.draw(size);
    if (!lines) return;
    const rows = Array.from({ length: size.rows }, (_, row) => toAnsi(clip(lines[row] ?? [], size.columns)));
    const changes = rows.map((text, row) => (text === painted[row] ? '' : `\x1b[${row + 1}H\x1b[2K${text}`)).join('');
    if (changes) stdout.write(changes);
    [painted, paintedAt] = [rows, performance.now()];
  }

  function redraw() {
    frame ??= setTimeout(paint, Math.max(0, paintedAt + FRAME_MS - performance.now()));
  }

  function repaint() {
    painted = [];
    redraw();
  }

  function setTaken(wanted: boolean) {
    if (isTaken === wanted) return;
    isTaken = wanted;
    stdin.setRawMode(wanted);
    if (wanted) stdin.resume();
    else stdin.pause();
    stdout.write(wanted ? TAKE : GIVE_BACK);
    repaint();
  }

  const giveBack = () => setTaken(false);
  function die(signal: NodeJS.Signals) {
    close();
    process.kill(process.pid, signal);
  }

  const clock = setInterval(redraw, CLOCK_MS);
  const stopKeys = readKeys(stdin, (key) => {
    if (key.name === 'ctrl-c') on.interrupt();
    else if (key.name === 'ctrl-l') repaint();
    else page?.press(key);
    redraw();
  });
  stdin.on('end', on.hangUp).on('error', on.hangUp);
  stdout.on('resize', repaint);
  process.on('exit', giveBack);
  for (const signal of FATAL_SIGNALS) process.on(signal, die);
  setTaken(true);

  function close() {
    giveBack();
    stopKeys();
    clearInterval(clock);
    clearTimeout(frame);
    stdout.off('resize', repaint);
    process.off('exit', giveBack);
    for (const signal of FATAL_SIGNALS) process.off(signal, die);
  }

  async function lend(job: () => Promise<void>) {
    const listeners = process.listeners('SIGINT');
    const ignore = () => {};
    process.on('SIGINT', ignore);
    for (const listener of listeners) process.off('SIGINT', listener);
    giveBack();
    try {
      await job();
    } finally {
      setTaken(true);
      for (const listener of listeners) process.on('SIGINT', listener);
      process.off('SIGINT', ignore);
    }
  }

  return {
    redraw,
    show(next: Page) {
      page = next;
      redraw();
    },
    /** Lets another program have the terminal. A Ctrl-C in that time is for that program. */
    async lend(job: () => Promise<void>) {
      if (isTaken) await (loan = lend(job));
    },
    /** It waits for a program that has the terminal. */
    async close() {
      await loan?.catch(() => {});
      close();
    },
  };
}

/** Under `NO_COLOR` the marks and the words say all that the styles do. */
const toAnsi = (line: Line) =>
  line
    .map(({ text, style }) =>
      style && !process.env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text,
    )
    .join('');
