// Builds dist/: one entry for each kind of process, and the workflow bundle.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  packages: 'external',
  outdir: 'dist',
};

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
await Promise.all([
  build({
    ...shared,
    entryPoints: { gatewalk: 'src/cli/main.ts' },
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
  }),
  build({
    ...shared,
    entryPoints: {
      supervisor: 'src/engine/supervisor-main.ts',
      'embedded-worker': 'src/engine/embedded-worker-main.ts',
      shim: 'src/shim/main.ts',
      'scripted-agent': 'src/agents/runtimes/scripted-agent.ts',
    },
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
  }),
  bundleWorkflowCode({ workflowsPath: resolve('workflows/index.ts'), logger: new DefaultLogger('ERROR') }).then(
    ({ code }) => writeFile('dist/workflow-bundle.js', code),
  ),
]);
