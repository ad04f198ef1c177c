import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '../program/errors.ts';
import type { Template } from '../program/specs.ts';
import { readText } from '../store/read-text.ts';
import type { Compilation, StageScope } from './compilation.ts';
import type { Place } from './sources.ts';

export function checkInput(
  written: string,
  at: Place,
  isOptional: boolean,
  scope: StageScope,
  { projectDir, prefix }: Compilation,
): Template {
  const template = scope.path(written, at);
  const path = scope.known(template);
  if (
    path === undefined ||
    /[*?]|:\/\//.test(path) ||
    existsSync(resolve(projectDir, path)) ||
    scope.isPromised(written, path)
  )
    return template;
  // An included pipeline cannot see what comes before it.
  if (isOptional || prefix || scope.earlier().some(({ access }) => access === 'writes'))
    at.warn(`${path} does not exist yet, and no earlier stage names it.`);
  else at.error(`${path} does not exist, and no earlier stage can create it.`);
  return template;
}

export function checkTaskFile(
  written: string,
  at: Place,
  scope: StageScope,
  { projectDir, pipelineDir, cwd }: Compilation,
): Template {
  const file = scope.path(written, at);
  const path = scope.known(file);
  if (path === undefined || scope.isPromised(written, path)) return file;
  const inProject = resolve(projectDir, path);
  const found =
    [resolve(cwd, path), inProject, resolve(pipelineDir, path)].find((each) => existsSync(each)) ?? inProject;
  try {
    readText(found);
  } catch (error) {
    at.error(`${found} ${messageOf(error)}.`);
  }
  return found === inProject ? file : [found];
}
