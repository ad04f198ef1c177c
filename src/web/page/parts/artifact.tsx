import { useState } from 'react';
import type { readArtifact } from '../../../runs/artifacts.ts';
import { useApi } from '../api.ts';
import { Card, Loaded, Note } from './states.tsx';
import { Markdown, Plain, size } from './text.tsx';

export function Artifact({ run, path, version }: { run: string; path: string; version?: number }) {
  const file = useApi<Awaited<ReturnType<typeof readArtifact>>>(`/runs/${run}/artifact`, { path }, version);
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
        {({ text, bytes, isCut, path: whole }) =>
          text.includes('\0') || bytes === 0 ? (
            <Note>{bytes === 0 ? 'The file is empty.' : `This is not text. Its ${size(bytes)} are in ${whole}`}</Note>
          ) : (
            <>
              {isCut && (
                <p className="notice waiting">{`Only the start is shown. All ${size(bytes)} are in ${whole}`}</p>
              )}
              {isSource ? <Plain text={text} /> : <Markdown text={text} />}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
