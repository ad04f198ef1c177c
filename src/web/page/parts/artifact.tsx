import { useEffect, useState } from 'react';
import { counted } from '../../../program/wording.ts';
import type { ArtifactText } from '../../../runs/artifacts.ts';
import { useApi } from '../api.ts';
import { Fold } from './fold.tsx';
import { Card, Loaded, Note } from './states.tsx';
import { Markdown, Plain, size, unmasked } from './text.tsx';
import { Windowed } from './windowed.tsx';

/** A folder with more files than this shows only their names at first. */
const MOST_OPEN = 3;

const isMarkdown = (path: string) => /\.(md|markdown)$/i.test(path);

function useArtifact(run: string, path: string, version?: number) {
  // A person may edit a plan at its gate, and come back.
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const count = () => setReturns((before) => before + 1);
    addEventListener('focus', count);
    return () => removeEventListener('focus', count);
  }, []);
  return useApi<ArtifactText>(`/runs/${run}/artifact`, { path }, `${version} ${returns}`);
}

export function Artifact({ run, path, version }: { run: string; path: string; version?: number }) {
  const file = useArtifact(run, path, version);
  const [isSource, setSource] = useState(false);
  const toggle = isMarkdown(path) && (
    <button className="plain" onClick={() => setSource(!isSource)}>
      {isSource ? 'Show rendered' : 'Show source'}
    </button>
  );
  return (
    <Card title={path.split('/').at(-1) ?? path} aside={toggle}>
      <Loaded from={file}>
        {(data) =>
          data.files ? <Folder run={run} {...data} files={data.files} /> : <Contents {...data} isSource={isSource} />
        }
      </Loaded>
      {file.data && (
        <p className="from">
          <code>{file.data.path}</code>
        </p>
      )}
    </Card>
  );
}

function Contents({ path, text, bytes, isCut, isSource }: ArtifactText & { isSource?: boolean }) {
  if (bytes === 0) return <Note>The file is empty.</Note>;
  if (text.includes('\0')) return <Note>These {size(bytes)} are not text.</Note>;
  return (
    <>
      {isCut && <p className="notice waiting">{`Only the start of its ${size(bytes)} is shown.`}</p>}
      {isMarkdown(path) && !isSource ? <Markdown text={text} /> : <Plain text={text} />}
    </>
  );
}

const Folder = ({ run, path, files, isCut }: Required<ArtifactText> & { run: string }) => (
  <>
    {files.length === 0 && <Note>The folder has no files.</Note>}
    {isCut && <p className="notice waiting">Only its first {counted(files.length, 'file')} are listed.</p>}
    <Windowed items={files} rowHeight={39}>
      {(chunk) =>
        chunk.map((name) => (
          <Fold key={name} summary={<code>{unmasked(name)}</code>} isOpenAtFirst={files.length <= MOST_OPEN}>
            <Member run={run} path={`${path}/${name}`} />
          </Fold>
        ))
      }
    </Windowed>
  </>
);

const Member = ({ run, path }: { run: string; path: string }) => (
  <Loaded from={useArtifact(run, path)}>{(data) => <Contents {...data} />}</Loaded>
);
