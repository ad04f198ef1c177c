import { useEffect, useState } from 'react';
import type { readArtifact } from '../../../runs/artifacts.ts';
import { useApi } from '../api.ts';
import { Card, Loaded, Note } from './states.tsx';
import { Markdown, Plain, size } from './text.tsx';

export function Artifact({ run, path, version }: { run: string; path: string; version?: number }) {
  // A person may edit a plan at its gate, and come back.
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const count = () => setReturns((before) => before + 1);
    addEventListener('focus', count);
    return () => removeEventListener('focus', count);
  }, []);
  const file = useApi<Awaited<ReturnType<typeof readArtifact>>>(
    `/runs/${run}/artifact`,
    { path },
    `${version} ${returns}`,
  );
  const isMarkdown = /\.(md|markdown)$/i.test(path);
  const [isSource, setSource] = useState(!isMarkdown);
  const toggle = isMarkdown && (
    <button className="plain" onClick={() => setSource(!isSource)}>
      {isSource ? 'Show rendered' : 'Show source'}
    </button>
  );
  return (
    <Card title={path.split('/').at(-1) ?? path} aside={toggle}>
      <Loaded from={file}>
        {({ text, bytes, isCut }) =>
          text.includes('\0') || bytes === 0 ? (
            <Note>{bytes === 0 ? 'The file is empty.' : `These ${size(bytes)} are not text.`}</Note>
          ) : (
            <>
              {isCut && <p className="notice waiting">{`Only the start of its ${size(bytes)} is shown.`}</p>}
              {isSource ? <Plain text={text} /> : <Markdown text={text} />}
            </>
          )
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
