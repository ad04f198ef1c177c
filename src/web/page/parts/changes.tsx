import { useMemo } from 'react';
import { counted } from '../../../program/wording.ts';
import type { ChangedFile } from '../../../runs/diff.ts';
import type { ChangeListing } from '../../api.ts';
import { useApi } from '../api.ts';
import { Fold } from './fold.tsx';
import { Patch } from './patch.tsx';
import { Card, Loaded, Note } from './states.tsx';
import { LINE_HEIGHT, unmasked } from './text.tsx';
import { Near } from './windowed.tsx';

const HEADER_HEIGHT = 38;
/** A file's patch is cut at about this many lines. */
const MOST_LINES = 20_000;

const linesOf = ({ added, removed }: ChangedFile) => (added ?? 0) + (removed ?? 0);
const heightOf = (file: ChangedFile) => Math.min(linesOf(file) + 4, MOST_LINES) * LINE_HEIGHT;

const Counts = ({ files }: { files: ChangedFile[] }) => (
  <span className="counts">
    <ins>+{files.reduce((sum, file) => sum + (file.added ?? 0), 0)}</ins>
    <del>−{files.reduce((sum, file) => sum + (file.removed ?? 0), 0)}</del>
  </span>
);

interface ChangesProps {
  run: string;
  /** With neither, all that the run has changed so far. */
  of?: { gate?: string; step?: string };
  version?: number;
}

export function Changes({ run, of, version }: ChangesProps) {
  const listings = useApi<ChangeListing[]>(`/runs/${run}/changes`, of, version);
  const [listing] = listings.data ?? [];
  const aside = listing && listing.files.length > 0 && (
    <span className="muted">
      {counted(listing.files.length + listing.leftOut, 'file')}
      {of?.gate && ', when the gate opened'} <Counts files={listing.files} />
    </span>
  );
  return (
    <Card title="Changes" aside={aside}>
      <Loaded from={listings}>
        {() => {
          if (!listing) return <Note>No change was recorded.</Note>;
          return listing.files.length > 0 ? <Files run={run} listing={listing} /> : <Note>No file has changed.</Note>;
        }}
      </Loaded>
    </Card>
  );
}

function Files({ run, listing }: { run: string; listing: ChangeListing }) {
  const { files, leftOut, from, to } = listing;
  // The page is redrawn with every line that an agent prints, and there may be thousands of these.
  return useMemo(
    () => (
      <>
        {leftOut > 0 && (
          <p className="notice waiting">{`Not listed: ${counted(leftOut, 'more file')}. See them all with: gatewalk diff ${run}`}</p>
        )}
        {files.map((file, index) => (
          <Near key={file.path} height={HEADER_HEIGHT + heightOf(file)} isEager={index === 0}>
            {() => (
              <Fold
                isOpenAtFirst
                summary={
                  <>
                    <code className="grow">{unmasked(file.was ? `${file.was} → ${file.path}` : file.path)}</code>
                    {file.added === null ? <span className="muted">binary</span> : <Counts files={[file]} />}
                  </>
                }
              >
                <Patch run={run} from={from} to={to} file={file} height={heightOf(file)} />
              </Fold>
            )}
          </Near>
        ))}
      </>
    ),
    [run, files, leftOut, from, to],
  );
}
