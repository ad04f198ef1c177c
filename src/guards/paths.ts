import { readlinkSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { ToolPolicy } from '../program/guards.ts';
import { orNothing } from '../program/or-nothing.ts';

export const DENIED_PATHS = ['.env', '.env.*', 'secrets/'];
export const ALLOWED_PATHS = ['.env.example', '.env.sample', '.env.template'];

export interface Place {
  /** The project's folders, at which patterns with a slash are anchored. */
  roots: string[];
  home?: string;
}

/** In lower case. `tail` is what the path shares with no root, and `inRoot` its path in the innermost root. */
type Located = { absolute: string; tail: string; inRoot?: string; isFolder: boolean };

const MAX_LINKS = 40;

/** Gives the pattern, if any, that denies an absolute path. A trailing slash marks a folder that need not exist. */
export function pathJudge(policy: ToolPolicy, place: Place): (path: string) => string | undefined {
  const compile = (patterns: string[]) => patterns.map((pattern) => ({ pattern, covers: matcher(pattern, place) }));
  const denied = compile([...DENIED_PATHS, ...policy.denyPaths]);
  const allowed = compile([...ALLOWED_PATHS, ...policy.allowPaths]);
  const roots = place.roots.flatMap(formsOf);

  return (path) => {
    const isFolder = path.endsWith('/') || (orNothing(() => statSync(path).isDirectory()) ?? false);
    const forms = formsOf(path)
      .map((absolute) => ({ absolute, isFolder, ...locate(absolute, roots) }))
      .filter((form) => !allowed.some(({ covers }) => covers(form)));
    return denied.find(({ covers }) => forms.some(covers))?.pattern;
  };
}

/** Keeps `..`, which after a symbolic link does not lead where it seems to. */
export const pathFrom = (cwd: string, path: string) => (isAbsolute(path) ? path : `${cwd}/${path}`);

export const isWithin = (path: string, place: string) => `${realPath(path)}/`.startsWith(`${realPath(place)}/`);

function matcher(pattern: string, { home }: Place): (path: Located) => boolean {
  const body = pattern.replace(/\/+$/, '');
  const covering = (globs: string[]) => {
    // As in `.gitignore`, parentheses are ordinary characters.
    const escaped = globs.map((glob) => glob.toLowerCase().replace(/[()]/g, '\\$&'));
    const options = { dot: true, nonegate: true, posix: true };
    const itself = picomatch(escaped, options);
    const beneath = picomatch(
      escaped.map((glob) => `${glob}/**/*`),
      options,
    );
    return (path: string, isFolder: boolean) => beneath(path) || ((isFolder || body === pattern) && itself(path));
  };

  if (/^(~\/|\/\/)/.test(pattern)) {
    const covers = covering(formsOf(body.replace(/^~/, () => home ?? '/~')));
    return ({ absolute, isFolder }) => covers(absolute, isFolder);
  }
  const anchored = body.includes('/') && !body.startsWith('**/');
  const covers = covering([anchored ? body.replace(/^\.?\//, '') : `**/${body}`]);
  return ({ tail, inRoot, isFolder }) => covers(anchored ? (inRoot ?? '') : tail, isFolder);
}

function locate(absolute: string, roots: string[]): Pick<Located, 'tail' | 'inRoot'> {
  const above = /^(\.\.(\/|$))+/;
  const shortest = (paths: string[]) => paths.toSorted((a, b) => a.length - b.length)[0];
  const paths = roots.map((root) => relative(root, absolute));
  return {
    tail: shortest(paths.map((path) => path.replace(above, ''))) ?? absolute.slice(1),
    inRoot: shortest(paths.filter((path) => !above.test(path))),
  };
}

const formsOf = (path: string) => [resolve(path).toLowerCase(), realPath(path).toLowerCase()];

/** Unlike `realpath`, it also follows a link to a file that does not exist yet. */
function realPath(path: string): string {
  const pending = path.split('/');
  let real = '/';
  let links = 0;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(real, name);
    const target = links < MAX_LINKS ? orNothing(() => readlinkSync(next)) : undefined;
    if (target === undefined) {
      real = next;
    } else {
      links++;
      pending.unshift(...target.split('/'));
      if (isAbsolute(target)) real = '/';
    }
  }
  return real;
}
