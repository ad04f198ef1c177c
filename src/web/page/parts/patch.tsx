import { useMemo } from 'react';
import { Diff, markEdits, parseDiff, tokenize, type HunkData } from 'react-diff-view';
import type { ChangedFile, filePatch } from '../../../runs/diff.ts';
import { useApi } from '../api.ts';
import { Problem } from './states.tsx';
import { LINE_HEIGHT, unmasked } from './text.tsx';
import { chunksOf, Near } from './windowed.tsx';

const ROWS = 100;
/** Finding the changed words of longer lines takes too long. */
const MAX_MARKED_LINE = 300;
const MODES = /^(new file mode \d+|deleted file mode \d+|old mode \d+|new mode \d+|Binary files .*)$/gm;
const USUAL_MODE = ' file mode 100644';

interface PatchProps {
  run: string;
  from: string;
  to: string;
  file: ChangedFile;
  /** The room to keep while it is read. */
  height: number;
}

export function Patch({ run, from, to, file: { path, was }, height }: PatchProps) {
  const { data, error } = useApi<Awaited<ReturnType<typeof filePatch>>>(`/runs/${run}/patch`, { from, to, path, was });
  const hunks = useMemo(() => parseDiff(unmasked(data?.patch ?? '')).flatMap((file) => file.hunks), [data]);
  if (!data) return error ? <Problem>{error}</Problem> : <div style={{ height }} />;
  const modes = data.patch.match(MODES)?.map((line) => line.replace(USUAL_MODE, ' file'));
  return (
    <>
      {data.isCut && (
        <p className="notice waiting">Only the first 1 MB is shown. See it all with: gatewalk diff {run}</p>
      )}
      {modes && <p className="hunk">{modes.join(', ')}</p>}
      {hunks.flatMap((hunk, number) =>
        chunksOf(hunk.changes, ROWS).map((changes, part) => (
          <Near key={`${number}/${part}`} height={(changes.length + 1) * LINE_HEIGHT} isEager={number + part === 0}>
            {() => <Rows hunk={{ ...hunk, changes }} hasHeading={part === 0} />}
          </Near>
        )),
      )}
    </>
  );
}

function Rows({ hunk, hasHeading }: { hunk: HunkData; hasHeading: boolean }) {
  const { changes } = hunk;
  const isEdit = ['insert', 'delete'].every((type) => changes.some((change) => change.type === type));
  const isMarked = isEdit && changes.every(({ content }) => content.length <= MAX_MARKED_LINE);
  const tokens = isMarked ? tokenize([hunk], { enhancers: [markEdits([hunk], { type: 'block' })] }) : undefined;
  return (
    <>
      {hasHeading && <p className="hunk">{hunk.content}</p>}
      <Diff viewType="unified" diffType="modify" hunks={[hunk]} tokens={tokens} />
    </>
  );
}
