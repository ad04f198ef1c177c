import * as z from 'zod';
import { orNothing } from '../../program/or-nothing.ts';
import { own } from '../../program/own.ts';
import type { Guess, Project } from './project.ts';
import { isUnfit, withCalled } from './unfit.ts';

const entries = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: entries,
  dependencies: entries,
  devDependencies: entries,
  optionalDependencies: entries,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(''),
});
type Manifest = z.output<typeof manifestSchema>;

const MANAGERS = {
  pnpm: { locks: ['pnpm-lock.yaml'], locked: 'install --frozen-lockfile', unlocked: 'install --no-lockfile' },
  yarn: { locks: ['yarn.lock'], locked: 'install --frozen-lockfile', unlocked: 'install --no-lockfile' },
  bun: { locks: ['bun.lock', 'bun.lockb'], locked: 'install --frozen-lockfile', unlocked: 'install --no-save' },
  npm: { locks: ['package-lock.json', 'npm-shrinkwrap.json'], locked: 'ci', unlocked: 'install --no-package-lock' },
};
const NAMES = ['pnpm', 'yarn', 'bun', 'npm'] as const;
type Manager = (typeof NAMES)[number];

/** For each check, the scripts that may be it, best first. */
const SCRIPTS = {
  typecheck: ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'tsc'],
  lint: ['lint', 'lint:check', 'lint:ci'],
  test: ['test', 'test:ci', 'test:run', 'test:unit'],
};

export function node(project: Project): Guess {
  const manifest = manifestSchema.safeParse(orNothing((): unknown => JSON.parse(project.text('package.json')))).data;
  if (!manifest) return { checks: { test: bareTests(project) } };
  const manager =
    NAMES.find((name) => manifest.packageManager.startsWith(`${name}@`)) ??
    NAMES.find((name) => project.has(...MANAGERS[name].locks)) ??
    (project.has('pnpm-workspace.yaml') ? 'pnpm' : 'npm');

  function command(names: string[], fits: (text: string) => boolean = () => true) {
    for (const name of names) {
      const text = scriptText(manifest?.scripts ?? {}, name);
      if (doesNothing(manifest?.scripts[name]) || isUnfit(text) || !fits(text)) continue;
      // These watch for changes unless they are told that nobody is there. `bun test` is not the script.
      const unattended = /\b(?:(?:react-scripts|craco|react-app-rewired) test|vitest(?! (?:--)?run))\b/.test(text);
      return `${unattended ? 'CI=true ' : ''}${manager} ${name === 'test' && manager !== 'bun' ? name : `run ${name}`}`;
    }
    return undefined;
  }

  const leavesNoTrace = (text: string) =>
    /--noEmit\b/.test(text) ||
    /"noEmit":\s*true/.test(project.text('tsconfig.json')) ||
    project.ignores(/"outDir":\s*"(?:\.\/)?([^"/]+)/.exec(project.text('tsconfig.json'))?.[1] ?? 'dist');
  const checksTypes = (text: string) => /\btsc\b/.test(text) && leavesNoTrace(text);
  const typecheck = command(SCRIPTS.typecheck, (text) => !/\btsc\b/.test(text) || leavesNoTrace(text));
  return {
    checks: {
      typecheck,
      build: !typecheck && command(['build'], checksTypes),
      lint: command(SCRIPTS.lint),
      test: command(SCRIPTS.test) ?? bareTests(project),
    },
    setup: install(project, manifest, manager),
  };
}

/** As npm's placeholder, which only prints and exits. */
const doesNothing = (script: unknown) =>
  typeof script !== 'string' || script.split(/&&|;/).every((part) => /^(?:echo\b.*|exit \d+|true|)$/.test(part.trim()));

function scriptText(scripts: Manifest['scripts'], start: string) {
  return withCalled(start, (name) => {
    const text = own(scripts, name);
    if (typeof text !== 'string') return undefined;
    const runsScripts = /\b(?:npm|pnpm|yarn|bun|run-[sp]|node --run)\b/.test(text);
    const words = runsScripts ? (text.replaceAll('npm:', '').match(/[\w:*.-]+/g) ?? []) : [];
    const named = words.flatMap((word) =>
      /^\w.*\*$/.test(word) ? Object.keys(scripts).filter((key) => key.startsWith(word.replace(/\*+$/, ''))) : word,
    );
    return { text, calls: [`pre${name}`, `post${name}`, ...named] };
  });
}

function install(project: Project, manifest: Manifest, manager: Manager) {
  const { dependencies, devDependencies, optionalDependencies, workspaces } = manifest;
  const needed = Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).length > 0;
  if (!needed && !workspaces && !project.has('pnpm-workspace.yaml')) return undefined;
  const { locks, locked, unlocked } = MANAGERS[manager];
  const isLocked = project.keeps(...locks);
  if (manager === 'yarn' && (project.has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(manifest.packageManager)))
    return isLocked ? 'yarn install --immutable' : 'yarn install';
  const hide = project.ignores('node_modules') ? '' : " && mkdir -p node_modules && echo '*' > node_modules/.gitignore";
  return `${manager} ${isLocked ? locked : unlocked}${hide}`;
}

function bareTests(project: Project) {
  const files = [
    ...['.', 'src', 'lib', 'tests'].flatMap((folder) => project.list(folder, /[._-]test\.[cm]?js$/)),
    ...project.list('test', /\.[cm]?js$/),
  ];
  return files.slice(0, 20).some((file) => /['"]node:test['"]/.test(project.text(file))) && 'node --test';
}
