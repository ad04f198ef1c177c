import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { configFileIn } from '../pipeline/config.ts';
import { detectProject } from '../pipeline/detect.ts';
import { UsageError } from '../program/errors.ts';

/** This folder and those above it, as far as the top of its repository. Outside one, only itself. */
function upToTop(dir: string): string[] {
  const folders = [dir];
  for (let at = dir; !existsSync(join(at, '.git')); folders.push((at = dirname(at))))
    if (dirname(at) === at) return [dir];
  return folders;
}

/**
 * The project that a command is about: the one that is given, or else the nearest that has a configuration.
 * With `orTop`, a folder that shows no sign of being a project stands for the one around it, so that its checks are not missed.
 */
export function findProject(given: string | undefined, { orTop = true } = {}): string {
  const dir = resolve(given ?? '.');
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`There is no folder ${dir}`);
  // git names folders by their real paths.
  const here = realpathSync(dir);
  if (given !== undefined) return here;
  const folders = upToTop(here);
  const isProject = (folder: string) =>
    existsSync(join(folder, 'pipelines')) || Object.keys(detectProject(folder).checks).length > 0;
  return (
    folders.find(configFileIn) ?? (orTop ? (folders.slice(0, -1).find(isProject) ?? folders.at(-1)) : undefined) ?? here
  );
}
