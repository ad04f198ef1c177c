import { fieldOf, fieldsOf, report, textOf, type Document } from './document.ts';
import type { Draft } from './draft.ts';
import { isLockFile, nameOf } from './lock-files.ts';
import type { PlanFormat } from './plan.ts';
import { NOTHING } from './references.ts';
import { STACK, stacksNamed } from './stack.ts';

const MAX_FILES = 15;
const MAX_SERVICES = 3;

const SERVICE =
  /^(?:[^/]+\/)??(?:(?<!(?:src|app|lib|internal|tests?)\/)(?:services|microservices|apps)\/[^/]+|(?<!(?:src|app|lib|tests?)\/)[^/]+-(?:service|svc|api))(?=\/)/;
const SUPPORTING = /(?:^|\/)(?:tests?|__tests__|e2e|docs?)\/|[._](?:test|spec)\.|\.(?:md|json|ya?ml|toml|txt)$/;

/** A path is in the first layer that matches it. */
const LAYERS = [
  ['database', /\.(?:sql|prisma)$|(?:^|\/)migrations\//],
  ['server', /^(?:(?:apps|packages|services)\/)?(?:backend|server|api)\//],
  [
    'client',
    /^(?:(?:apps|packages)\/)?(?:frontend|mobile|ios|android)\/|^apps\/web\/|\.(?:dart|[jt]sx|vue|svelte)$|\.component\.(?:ts|html)$/,
  ],
  ['server', /\.java$|\.controller\.ts$|^services\/[^/]+\//],
] as const;

function groupBy(files: string[], keyOf: (path: string) => string | undefined) {
  const groups = new Map<string, string[]>();
  for (const path of files) {
    const key = keyOf(path);
    if (key !== undefined) (groups.get(key) ?? groups.set(key, []).get(key))?.push(path);
  }
  return [...groups];
}

const some = (names: string[], most: number) =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');

export function checkSize(document: Document, task: Draft, format: PlanFormat) {
  const files = task.files.filter((path) => !isLockFile(path));
  const complain = (why: string, severity: 'error' | 'warning' = 'error') =>
    report(document, severity, task.line, `Task ${task.id} is too large: ${why}`);

  if (files.length > MAX_FILES)
    complain(
      `it writes ${files.length} files, and the limit is ${MAX_FILES}. Split it into ${some(splitByFolder(files), 6)}.`,
    );

  const byPath = groupBy(files, (path) => SERVICE.exec(path)?.[0]).map(([name]) => name);
  const byStack = stacksNamed(fieldOf(task.blocks, STACK)?.value ?? '');
  const services = byPath.length >= byStack.length ? byPath : byStack;
  if (services.length > MAX_SERVICES)
    return complain(
      `it touches ${services.length} services, and the limit is ${MAX_SERVICES}. Split it into a task for each: ${some(services, 8)}.`,
    );

  const layers = groupBy(
    files.filter((path) => !SUPPORTING.test(path)),
    (path) => LAYERS.find(([, pattern]) => pattern.test(path))?.[0],
  );
  const seams = fieldsOf(task.blocks, /^(?:seam|contract|interfaces?(?: produced| consumed)?)$/);
  // A migration usually goes with the code that uses it.
  if (
    layers.length < 2 ||
    !layers.some(([name]) => name === 'client') ||
    seams.some((seam) => !NOTHING.test(textOf(seam)))
  )
    return;
  const parts = layers.map(([name, paths]) => `${name} (${some(paths, 2)})`).join('; ');
  complain(
    `it spans ${layers.length} layers with no seam. Split it into a task for each: ${parts}. Or name the interface between them on a "Seam:" line.`,
    format === 'sdd' || layers.length > 2 ? 'error' : 'warning',
  );
}

/** Cuts at the first level of folders where the files part, and again in any part that is still too large. */
function splitByFolder(files: string[], level = 1): string[] {
  const folderOf = (path: string) => path.split('/').slice(0, -1).slice(0, level).join('/');
  return groupBy(files, folderOf).flatMap(([folder, paths]) => {
    if (paths.length <= MAX_FILES) return [`${folder || 'the root'}${folder && '/'} (${paths.length})`];
    if (paths.some((path) => path.split('/').length > level + 1)) return splitByFolder(paths, level + 1);
    const size = Math.ceil(paths.length / Math.ceil(paths.length / MAX_FILES));
    return Array.from({ length: Math.ceil(paths.length / size) }, (_, index) => {
      const part = paths.slice(index * size, (index + 1) * size);
      return `${part[0]} to ${nameOf(part.at(-1) ?? '')} (${part.length})`;
    });
  });
}
