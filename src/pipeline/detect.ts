import { dart, dotnet, go, jvm, ruby, rust } from './detect/languages.ts';
import { node } from './detect/node.ts';
import { openProject, type Guess } from './detect/project.ts';
import { python } from './detect/python.ts';
import { targets } from './detect/targets.ts';

export interface Detected {
  /** In the order in which to run them. The main one is `test`. */
  checks: Record<string, string>;
  /** Makes a fresh worktree ready for the checks, and changes no file that git would track. */
  setup?: string;
}

/** A package.json often only builds the assets of a project in another language, so it comes last. */
const LANGUAGES = { python, go, rust, jvm, dart, ruby, dotnet, node };

/** Tells a project's checks from the files at its root, and runs nothing. What is in doubt is left out. */
export function detectProject(projectDir: string): Detected {
  const project = openProject(projectDir);
  const guesses = Object.entries(LANGUAGES).flatMap(([language, detect]): (Guess & { language: string })[] => {
    const guess = detect(project);
    return guess ? [{ language, ...guess }] : [];
  });
  const checks = new Map<string, string>();
  for (const { language, checks: found } of guesses)
    for (const [name, script] of Object.entries(found))
      if (script) checks.set(checks.has(name) ? `${name}-${language}` : name, script);

  // A target is the project's own word on how it is checked, and so is better than a guess.
  const prefix = guesses.find((guess) => guess.prefix)?.prefix ?? '';
  for (const [name, script] of targets(project)) checks.set(name, prefix + script);

  const isTest = ([name]: [string, string]) => Number(name.startsWith('test'));
  const setup = guesses.flatMap((guess) => guess.setup || []).join(' && ');
  return { checks: Object.fromEntries([...checks].toSorted((a, b) => isTest(a) - isTest(b))), ...(setup && { setup }) };
}
