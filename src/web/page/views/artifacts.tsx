import type { Artifact as Listed } from '../../../runs/artifacts.ts';
import { useApi } from '../api.ts';
import { Artifact } from '../parts/artifact.tsx';
import { Menu } from '../parts/menu.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { size } from '../parts/text.tsx';
import { runPath } from '../router.tsx';

export function Artifacts({ run, chosen, version }: { run: string; chosen?: string; version: number }) {
  return (
    <Loaded from={useApi<Listed[]>(`/runs/${run}/artifacts`, {}, version)}>
      {(files) => {
        const path = chosen ?? files[0]?.path;
        if (path === undefined)
          return <Empty title="No artifacts">Plans and reports that stages write appear here.</Empty>;
        const entries = files.map((file) => ({
          name: file.path,
          note: size(file.bytes),
          to: runPath(run, 'artifacts', file.path),
        }));
        return (
          <Menu label="Artifacts" entries={entries} chosen={path}>
            <Artifact key={path} run={run} path={path} version={version} />
          </Menu>
        );
      }}
    </Loaded>
  );
}
