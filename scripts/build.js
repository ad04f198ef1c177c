// Builds dist/: one entry for each kind of process, and the workflow bundle.
import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

/** An `import` of one of Node's modules loads all that it offers lazily. For `node:http` on Node 24, that is 35 ms. */
const requireBuiltIns = {
  name: 'require-built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'built-in' } : undefined,
    );
    onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => ({ contents: `module.exports = require('${path}')` }));
  },
};

const forNode = { bundle: true, platform: 'node', target: 'node20', metafile: true };

// The shim starts for every step, so what it needs is bundled too.
const background = {
  ...forNode,
  external: ['@temporalio/*', 'ajv', 'ajv-formats', '@secretlint/*'],
  format: 'esm',
  outdir: 'dist',
  splitting: true,
  plugins: [requireBuiltIns],
  // For the CommonJS packages among what is bundled.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  define: { __filename: 'import.meta.filename' },
  chunkNames: 'chunks/[name]-[hash]',
};

/** One script, which the launcher can run from compiled code. A command's modules are still run only when it needs them. */
async function buildCli() {
  const cli = await build({
    ...forNode,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/cli.cjs',
    external: ['@temporalio/worker', '@temporalio/activity', '@temporalio/envconfig'],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
    minify: true,
  });
  const digest = createHash('sha256')
    .update(await readFile('dist/cli.cjs'))
    .digest('hex');
  await build({
    ...forNode,
    entryPoints: ['src/entries/launcher.ts'],
    outfile: 'dist/gatewalk.cjs',
    define: { BUNDLE_DIGEST: JSON.stringify(digest), 'import.meta.dirname': '__dirname' },
  });
  return cli;
}

async function licenceOf(folder) {
  const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
  const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
  return `## ${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`;
}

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
