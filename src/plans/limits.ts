const MAX_TASKS = 500;
export const MAX_BYTES = 4 * 2 ** 20;
const MAX_LINE = 20_000;
// The parser's time grows with the square of a paragraph's length.
const MAX_UNBROKEN_LINES = 10_000;
const MAX_NESTING = 20;

const TOO_NESTED = new RegExp(String.raw`^(?:[ \t]*(?:>|[-*+] (?![-*+ ]*$)|\d+[.)] )){${MAX_NESTING + 1}}`);

/** Thrown when a document cannot be read as a plan at all. `readPlan` makes it the plan's problem. */
export class Refusal extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

export function limitText(text: string, lines: string[]) {
  if (text.length > MAX_BYTES)
    throw new Refusal(1, 'The plan is larger than the limit of 4 MB. Split it into several plans.');
  let unbroken = 0;
  for (const [index, line] of lines.entries()) {
    unbroken = line.trim() ? unbroken + 1 : 0;
    if (unbroken > MAX_UNBROKEN_LINES)
      throw new Refusal(
        index + 1,
        `More than ${MAX_UNBROKEN_LINES} lines stand here with no blank line, which is the limit. Break them up.`,
      );
    if (line.length > MAX_LINE)
      throw new Refusal(index + 1, `This line is longer than the limit of ${MAX_LINE} characters. Break it up.`);
    if (TOO_NESTED.test(line))
      throw new Refusal(index + 1, `This line is nested deeper than the limit of ${MAX_NESTING} levels. Flatten it.`);
  }
}

export function limitTasks(tasks: { line: number }[]) {
  const excess = tasks[MAX_TASKS];
  if (excess)
    throw new Refusal(
      excess.line,
      `The plan has ${tasks.length} tasks, and the limit is ${MAX_TASKS}. Split it into several plans.`,
    );
}
