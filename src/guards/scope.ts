import type { StepData } from '../program/specs.ts';
import { matcherFor } from './globs.ts';

const MAX_LISTED = 200;

/** Tells whether a step may not change a file. */
export function outOfScopeTest({ scope, protect = [] }: { scope?: string[]; protect?: string[] }) {
  const [inScope, isProtected] = [scope ? matcherFor(scope) : () => true, matcherFor(protect)];
  return (path: string) => isProtected(path) || !inScope(path);
}

/** What a step has to say once it has changed those files. */
export function withStrays({ outcome, data }: { outcome: string; data: StepData }, paths: string[]): StepData {
  const feedback = [
    'This stage may not change these files. They must be put back as they were, unless a person allows it:',
    ...paths.slice(0, MAX_LISTED).map((path) => `- ${path}`),
    `\nOtherwise it ended in "${outcome}":\n\n${data.feedback}`,
  ];
  return { ...data, feedback: feedback.join('\n'), outputs: { ...data.outputs, out_of_scope: paths } };
}
