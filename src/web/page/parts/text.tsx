import { memo, useMemo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Fallback } from './states.tsx';
import { Windowed } from './windowed.tsx';

export const LINE_HEIGHT = 19;
/** Markdown is parsed whole, and this much takes a good part of a second. */
const MAX_MARKDOWN = 60_000;

// oxlint-disable-next-line no-control-regex -- colour codes are what it removes
const COLOURS = /\x1b\[[\d;]*m/g;
const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/** Spells out the characters that would make text read in another order than it has. */
export const unmasked = (text: string) =>
  text.replace(REORDERING, (raw) => `<U+${raw.charCodeAt(0).toString(16).toUpperCase()}>`);

export const Plain = memo(({ text }: { text: string }) => {
  const lines = useMemo(() => unmasked(text.replace(COLOURS, '')).trimEnd().split(/\r?\n/), [text]);
  return (
    <div className="code">
      <Windowed items={lines} rowHeight={LINE_HEIGHT} rows={500}>
        {(chunk) => <pre>{`${chunk.join('\n')}\n`}</pre>}
      </Windowed>
    </div>
  );
});

/** An image is named and never fetched. Only a web address is a link. */
const COMPONENTS: Components = {
  img: ({ alt, src }) => <span className="muted">[image: {[alt, src].filter(Boolean).join(', ')}]</span>,
  a: ({ href = '', children }) =>
    /^https?:\/\//i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      <span title={href}>{children}</span>
    ),
};

/** Any HTML in the text is shown as text. */
export const Markdown = memo(({ text }: { text: string }) =>
  text.length > MAX_MARKDOWN ? (
    <Plain text={text} />
  ) : (
    <Fallback key={text} instead={<Plain text={text} />}>
      <div className="prose">
        <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
          {unmasked(text.replace(COLOURS, ''))}
        </ReactMarkdown>
      </div>
    </Fallback>
  ),
);

export function size(bytes: number) {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
