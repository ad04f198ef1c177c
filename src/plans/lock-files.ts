const NODE = ['package-lock.json', 'npm-shrinkwrap.json', 'yarn.lock', 'pnpm-lock.yaml', 'bun.lock', 'bun.lockb'];

const LOCKS = new Map([
  ['package.json', NODE],
  ['pyproject.toml', ['uv.lock', 'poetry.lock', 'pdm.lock']],
  ['Pipfile', ['Pipfile.lock']],
  ['Cargo.toml', ['Cargo.lock']],
  ['go.mod', ['go.sum']],
  ['pubspec.yaml', ['pubspec.lock']],
  ['Gemfile', ['Gemfile.lock']],
  ['composer.json', ['composer.lock']],
  ['build.gradle', ['gradle.lockfile']],
  ['build.gradle.kts', ['gradle.lockfile']],
  ['mix.exs', ['mix.lock']],
  ['Podfile', ['Podfile.lock']],
  ['Package.swift', ['Package.resolved']],
  ['deno.json', ['deno.lock']],
]);

/** The packages of these workspaces share one lock file, at the root. */
const WORKSPACE_MANIFESTS = new Set(['package.json', 'pyproject.toml', 'Cargo.toml']);

export const nameOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);

export const isLockFile = (path: string) => [...LOCKS.values()].some((locks) => locks.includes(nameOf(path)));

/** Adds the lock files that a change to a manifest may rewrite. */
export function withLockFiles(files: string[]) {
  const locks = files.flatMap((path) => {
    const name = nameOf(path);
    const folders = [path.slice(0, -name.length), ...(WORKSPACE_MANIFESTS.has(name) ? [''] : [])];
    return folders.flatMap((folder) => (LOCKS.get(name) ?? []).map((lock) => folder + lock));
  });
  return [...new Set([...files, ...locks])];
}
