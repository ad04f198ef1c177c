import { useEffect, useState } from 'react';
import { AUTOMATIC } from '../../../program/record.ts';
import type { Via } from '../../../program/messages.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';

const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };
const relative = new Intl.RelativeTimeFormat('en');
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

const PLACES: Record<Via, string> = {
  cli: 'on the command line',
  dashboard: 'in the dashboard',
  web: 'on the web page',
  mcp: 'through MCP',
  signal: 'with a Temporal signal',
};

/** Without `everyMs` it stands still. */
export function useNow(everyMs?: number) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = everyMs && setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export const When = ({ at, words }: { at: string | number; words?: string }) => (
  <time dateTime={new Date(at).toISOString()} title={absolute.format(new Date(at))}>
    {words ?? absolute.format(new Date(at))}
  </time>
);

export function Ago({ at }: { at: string | number }) {
  const age = useNow(30_000) - new Date(at).getTime();
  const [unit, size] = Object.entries(UNITS).find(([, ms]) => age >= ms) ?? [];
  return <When at={at} words={size ? relative.format(-Math.floor(age / size), unit as 'day') : 'just now'} />;
}

/** Who answered a gate, where and when. */
export const Answered = ({ step: { answeredBy, via, endedAt } }: { step: TimelineStep }) =>
  answeredBy && endedAt ? (
    <span>
      {answeredBy === AUTOMATIC ? 'automatically' : `by ${answeredBy} ${via ? PLACES[via] : ''}`}, <When at={endedAt} />
    </span>
  ) : null;
