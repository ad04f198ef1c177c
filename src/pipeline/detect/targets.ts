import type { Project } from './project.ts';
import { isUnfit, withCalled } from './unfit.ts';

const RUNNERS = [
  { tool: 'make', files: /^(?:GNUmakefile|[Mm]akefile)$/, rule: /^([\w./-][\w./ -]*)::?(?![:=])(.*)$/ },
  // A recipe of just may have parameters. One that needs a value is no check.
  { tool: 'just', files: /^\.?justfile$/i, rule: /^@?([\w-]+)(?: +(?:\*\$?\w+|\$?\w+=\S+))* *:(?!=)(.*)$/ },
];

const TARGETS = { typecheck: ['typecheck', 'type-check'], lint: ['lint'], test: ['test', 'tests'] };

/** The checks among the targets of a Makefile or justfile, by name. */
export function targets(project: Project): Map<string, string> {
  const checks = new Map<string, string>();
  for (const { tool, files, rule } of RUNNERS) {
    const [file] = project.list('.', files);
    // A Makefile that is generated, and so ignored, is not in a worktree.
    if (!file || !project.keeps(file)) continue;
    const text = project.text(file).replaceAll('\\\n', ' ');
    const recipes = readRecipes(text, rule);
    const variables = new Map<string, string>();
    for (const [, name = '', value] of text.matchAll(/^[ \t]*(?:export +)?(\w+) *[:?+]*=(.*)$/gm))
      variables.set(name, `${variables.get(name) ?? ''} ${value}`);
    const fullText = (start: string) =>
      withCalled(start, (name) => {
        const recipe = recipes.get(name) ?? variables.get(name);
        return recipe === undefined ? undefined : { text: recipe, calls: called(recipe) };
      });
    for (const [check, names] of Object.entries(TARGETS)) {
      const name = names.find((each) => recipes.get(each)?.trim());
      // A virtual environment that the user made by hand is not in a worktree either.
      if (name && !isUnfit(fullText(name)) && !/venv\b/.test(fullText(name))) checks.set(check, `${tool} ${name}`);
    }
  }
  return checks;
}

/** Each target's prerequisites, on the first line, and then its commands. */
function readRecipes(text: string, rule: RegExp) {
  const recipes = new Map<string, string>();
  let current: string[] = [];
  for (const line of text.split('\n')) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    if (/^\s/.test(line)) for (const name of current) recipes.set(name, `${recipes.get(name)}\n${line}`);
    else {
      const [, names = '', needs = ''] = rule.exec(line) ?? [];
      current = names.split(' ').filter(Boolean);
      for (const name of current) recipes.set(name, `${needs.replace(/#.*/, '')} ${recipes.get(name) ?? ''}`);
    }
  }
  return recipes;
}

/** The targets and variables that a recipe uses. */
function called(recipe: string) {
  const [needs = ''] = recipe.split('\n');
  const uses = recipe.match(/\b(?:make|MAKE|just)\b.*|\$[({]\w+|\{\{ *\w+/g) ?? [];
  return [needs, ...uses].join(' ').match(/[\w./-]+/g) ?? [];
}
