import type { Stack } from './plan.ts';

export const STACK = /^(?:tech(?:nology)? )?stack$|^tech layers$/;

/** `file` is a sure sign of the stack. `fits` is what its files can also be. */
const STACKS: { stack: Stack; name: RegExp; file?: RegExp; fits: RegExp }[] = [
  { stack: 'agentic-ai', name: /\b(?:agentic|lang(?:chain|graph)|crewai)\b/i, fits: /\.(?:py|ts)$/ },
  {
    stack: 'java',
    name: /\b(?:java|spring|webflux)\b/i,
    file: /\.java$|(?:^|\/)pom\.xml$/,
    fits: /\.(?:kt|gradle|kts)$/,
  },
  {
    stack: 'angular',
    name: /\bangular\b/i,
    file: /\.component\.(?:ts|html|s?css)$|(?:^|\/)angular\.json$/,
    fits: /\.(?:ts|html|s?css)$/,
  },
  {
    stack: 'nestjs',
    name: /\bnest(?:\.?js)?\b/i,
    file: /\.(?:controller|dto)\.ts$|(?:^|\/)nest-cli\.json$/,
    fits: /\.(?:ts|prisma)$/,
  },
  { stack: 'flutter', name: /\b(?:flutter|dart|riverpod)\b/i, file: /\.dart$|(?:^|\/)pubspec\.yaml$/, fits: /\.arb$/ },
  {
    stack: 'python',
    name: /\b(?:python\d?|fastapi|django|flask|pytest)\b/i,
    file: /\.py$|(?:^|\/)pyproject\.toml$/,
    fits: /\.pyi$/,
  },
];

/** In the order of the line. A name after an empty checkbox does not count. */
function namedIn(line: string) {
  const chosen = line.replace(/\[ ?\][^[]*/g, '');
  return STACKS.filter(({ name }) => name.test(chosen)).sort((a, b) => chosen.search(a.name) - chosen.search(b.name));
}

export const stacksNamed = (line: string) => namedIn(line).map(({ stack }) => stack);

/** The task's own Stack line decides, then the plan's. Where a line names several, the files choose among them. */
export function stackOf(own: string, shared: string, files: string[]): Stack {
  const count = (pattern?: RegExp) => files.filter((path) => pattern?.test(path)).length;
  const best = (among: typeof STACKS, loosely: boolean) =>
    among
      .map(({ stack, file, fits }) => ({ stack, score: 2 * count(file) + (loosely ? count(fits) : 0) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)[0]?.stack;

  const named = namedIn(own || shared);
  const agentic = named.find(({ stack }) => stack === 'agentic-ai');
  if (agentic && (own || count(agentic.fits) > 0)) return agentic.stack;
  const presumed = own || (files.length === 0 && named.length === 1) ? named[0]?.stack : undefined;
  return best(named, true) ?? presumed ?? best(STACKS, false) ?? 'general';
}
