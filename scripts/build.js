// Builds dist/: one entry for each kind of process, and the workflow bundle.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  outdir: 'dist',
  splitting: true,
  metafile: true,
  // For the CommonJS packages among what is bundled.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  define: { __filename: 'import.meta.filename' },
  chunkNames: 'chunks/[name]-[hash]',
};

/** Every command pays for loading, and a few bundled files load in half the time of hundreds of modules. */
const buildCli = () =>
  build({
    ...shared,
    entryPoints: { gatewalk: 'src/cli/main.ts' },
    external: ['@temporalio/worker', '@temporalio/activity', '@temporalio/envconfig'],
    minify: true,
  });

async function licenceOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
  return `## ${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`;
}

// The shim starts for every step, so what it needs is bundled too.
const background = { ...shared, external: ['@temporalio/*', 'ajv', 'ajv-formats', '@secretlint/*'] };

/** Built apart, or what it shares with the page's server would cut the shim into many more files. */
const buildWorker = () =>
  build({ ...background, entryPoints: { 'embedded-worker': 'src/entries/embedded-worker.ts' } });

const buildPage = () =>
  build({
    bundle: true,
    minify: true,
    metafile: true,
    format: 'esm',
    target: 'es2022',
    outdir: 'dist/page',
    entryPoints: { page: 'src/web/page/main.tsx', index: 'src/web/page/index.html', icon: 'src/web/page/icon.svg' },
    loader: { '.html': 'copy', '.svg': 'copy' },
  });

const buildBackground = () =>
  build({
    ...background,
    entryPoints: {
      supervisor: 'src/engine/supervisor-main.ts',
      shim: 'src/shim/main.ts',
      'scripted-agent': 'src/agents/runtimes/scripted-agent.ts',
      'codex-hook': 'src/agents/runtimes/codex-hook.ts',
    },
  });

async function buildWorkflow() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    logger: new DefaultLogger('ERROR'),
  });
  // Its source map names files by their full path on the machine that built it.
  const [, head, map] = /^([^]*sourceMappingURL=[^,]*,)(.*)/.exec(code);
  await writeFile('dist/workflow-bundle.js', head + btoa(atob(map).replaceAll(process.cwd(), '.')));
}

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
const [, ...builds] = await Promise.all([buildWorkflow(), buildCli(), buildBackground(), buildWorker(), buildPage()]);
await writeFile('dist/built-at', String(Date.now()));
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
await writeFile('dist/THIRD-PARTY-LICENSES.txt', (await Promise.all([...bundled].map(licenceOf))).join('\n\n'));
