import { useLayoutEffect, useRef, useState } from 'react';
import type { LogPage, StepDetail } from '../../../runs/step-detail.ts';
import type { TimelineStep } from '../../../runs/timeline.ts';
import { useApi } from '../api.ts';
import { Loaded, Note } from './states.tsx';
import { size, unmasked } from './text.tsx';

/** Opens at its last line, and stays there as it grows unless the reader has scrolled away. */
export function Tail({ lines }: { lines: string[] }) {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [lines]);
  return (
    <pre
      ref={box}
      className="code log"
      tabIndex={0}
      onScroll={({ currentTarget: pre }) => (isAtEnd.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8)}
    >
      {unmasked(lines.join('\n'))}
    </pre>
  );
}

interface LogProps {
  run: string;
  step: TimelineStep;
  launch?: number;
  /** Changes when the log has grown. */
  version?: string;
}

/** A step's log, a page at a time, from its end. */
export function Log({ run, step, launch, version }: LogProps) {
  const [ends, setEnds] = useState<number[]>([]);
  const page = useApi<LogPage>(
    `/runs/${run}/log`,
    { step: step.id, launch, before: ends.at(-1) },
    `${step.status}${version}`,
  );
  if (page.data?.launch === 0 && step.outcome && step.kind === 'command') return <Unlaunched run={run} step={step} />;
  return (
    <Loaded from={page}>
      {({ lines, start, end, bytes }) => (
        <>
          {lines.length > 0 ? (
            <Tail lines={lines} />
          ) : (
            <Note>{bytes > 0 ? 'Nothing to show here.' : 'No output.'}</Note>
          )}
          {end - start < bytes && (
            <div className="pager">
              <span className="muted">
                {size(end - start)} of {size(bytes)},{' '}
                {end === bytes ? 'at the end' : `${size(bytes - end)} before the end`}
              </span>
              <button disabled={start === 0} onClick={() => setEnds([...ends, start])}>
                Earlier
              </button>
              <button disabled={ends.length === 0} onClick={() => setEnds(ends.slice(0, -1))}>
                Later
              </button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A check that had already passed on the same files is not run again, and says so. */
const Unlaunched = ({ run, step }: LogProps) => (
  <Loaded from={useApi<StepDetail>(`/runs/${run}/step`, { step: step.id })}>
    {({ said }) => <Tail lines={[said?.summary || 'No output.']} />}
  </Loaded>
);
