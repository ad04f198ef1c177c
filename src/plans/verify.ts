import type { Block } from './blocks.ts';
import { fieldOf, fieldsOf, textOf, type Field } from './document.ts';

export const VERIFICATION = /^(?:verification|verify)(?: commands?)?$/;

const PROGRAM =
  /^(?:\w+=\S* )*\(?(?:\.{1,2}\/\S+|[\w./-]+\.sh|\S*bin\/\S+|npm|npx|pnpm|yarn|bunx?|node|deno|tsc|tsx|jest|vitest|eslint|ng|nx|python[\d.]*|pytest|uvx?|poetry|tox|ruff|mypy|go|cargo|make|just|mvn|gradle|flutter|dart|dotnet|swift|xcodebuild|bundle|rake|rspec|ruby|php|composer|mix|bash|sh|bats|cd|test|true|grep|curl|docker|psql|terraform|cmake|ctest|bazel|git)(?:\s|$)/;
const PLACEHOLDER =
  /(?<![<\w'"])<[a-z][\w ./-]*>(?!\S*["'])|\bpath\/to\b|(?:^|\s)(?:\.\.\.|…)(?:\s|$)|(?:^|\s)\[[a-z][\w -]*\]|^(?:tbd|todo|none|n\/a|manual)\b/i;
const NOT_A_CHECK =
  /\bgit\s+(?:-[cC] \S+ )*(?:commit|push|add|reset|checkout|stash|merge|rebase|tag|revert|clean)\b|\b(?:npm|pnpm|yarn|cargo) publish\b|\b(?:firebase|run) deploy\b|\b(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|serve)(?:\s|$)|\b(?:ng serve|flutter run)\b|--watch(?:All)?(?:\s|$)/;
/** It would run outside the run's workspace, or rewrite files in it. */
const STRAYS = /\bcd\s+["']?(?:[/~]|\$HOME)|^cd\s+\.\.|\s--(?:fix|write)(?:\s|$)/;
/** Their exit code does not say what the plan expects of their output. */
const ONLY_SHOWS = /(?:^|[|&;]\s*)(?:e?grep|rg|ls|cat|wc|find|echo|diff|git)\s[^|&;]*$/;
const ONLY_PREPARES = /^(?:cd|export|source|\.) [^;&|]*$/;
/** The pipe would exit with 0 whatever the check found. */
const TRIMS_OUTPUT = /(?<![| ]) *\| *(?:head|tail|tee)(?: [\w ./+-]*)?$/;
const PROSE = /\s(?:and|then|should|must|passes|that|the|sure)(?:\s|$)/;
const FAILS =
  /\bfail|\berror|\bred\b|non-?zero|exits?(?: with)?(?: code| status)?:? [1-9]|not (?:found|defined|pass|compile)|no match/i;
const NO_FAILURE = /\b(?:no|0|zero|without|none)(?: \w+){0,2} (?:fail|error)\w*(?: or \w+)?/gi;
const PASSES =
  /\bpass|\bsucce|\bgreen\b|\bok\b|\bclean|\bno output\b|\bcompiles|\bbuilds\b|exits?(?: with)?(?: code| status)?:? 0/i;

const expectsFailure = (words: string) =>
  !/^\W*pass(?:es)?\b(?!.*\bfail(?:s|ed|ing|ures?)?\b)/i.test(words) && FAILS.test(words.replace(NO_FAILURE, ''));
const expectsSuccess = (words: string) => PASSES.test(words) || words.search(NO_FAILURE) >= 0;

/** The command in a task's verification field, or else the last `Run:` that is expected to pass. */
export function verifyCommand(blocks: Block[]) {
  const field = fieldOf(blocks, VERIFICATION);
  const stated = field && joined(partsOf(field));
  if (stated && (field.label.includes('command') || !ONLY_SHOWS.test(stated)))
    return expectsFailure(expectationOf(field, blocks)) ? '' : stated;

  const runs = runsIn(blocks);
  const expectations = fieldsOf(blocks, /^expect/);
  let [command, next] = ['', 0];
  for (const [index, run] of runs.entries()) {
    while ((expectations[next]?.line ?? Infinity) < run.line) next++;
    const expected = expectations[next];
    const isOwn = expected && expected.line < (runs[index + 1]?.line ?? Infinity);
    const words = `${isOwn ? textOf(expected) : ''} ${remarkOf(run.value)}`;
    // A task that ends on a failing test leaves the earlier commands failing too.
    if (expectsFailure(words)) command = '';
    else if (expectsSuccess(words)) {
      const checks = partsOf(run).filter((part) => !ONLY_SHOWS.test(part));
      if (checks.some((part) => !ONLY_PREPARES.test(part))) command = joined(checks);
    }
  }
  return command;
}

/** Each `Run:`, and each shell block that an `Expected:` follows. */
function runsIn(blocks: Block[]): Field[] {
  const named = fieldsOf(blocks, /^run$/);
  const taken = new Set(named.flatMap(({ body }) => body));
  const unnamed = blocks.filter(
    (block, index) =>
      block.kind === 'code' && block.lang && !taken.has(block) && blocks[index + 1]?.label.startsWith('expect'),
  );
  return [...named, ...unnamed.map((block) => ({ ...block, value: '', body: [block] }))].sort(
    (a, b) => a.line - b.line,
  );
}

const remarkOf = (value: string) => (value.includes('`') ? value.replace(/`[^`]*`/g, '') : '');

function expectationOf(field: Field, blocks: Block[]) {
  const next = blocks.find(({ line }) => line > field.line);
  const said = [...field.body, ...(next ? [next] : [])].find(({ label }) => label.startsWith('expect'));
  return said?.value ?? /(?:expect\w*|should|must)\W+(?:to |it to )?fail/i.exec(remarkOf(field.value))?.[0] ?? '';
}

function partsOf({ value, body }: Field) {
  const [first] = body;
  const items = body.filter(({ kind }) => kind === 'item').map(({ text }) => text);
  const inline = value || (first?.kind === 'item' ? items.join('\n') : (first?.text ?? ''));
  const parts = !value && first?.kind === 'code' ? scriptLines(first) : inlineCommands(inline);
  if (parts.some((part) => PLACEHOLDER.test(part) || NOT_A_CHECK.test(part) || STRAYS.test(part))) return [];
  return parts.map((part) => part.replace(TRIMS_OUTPUT, ''));
}

const joined = (parts: string[]) =>
  parts.map((part) => (parts.length > 1 && /;|\|\|/.test(part) ? `{ ${part.replace(/;$/, '')}; }` : part)).join(' && ');

function scriptLines({ text, lang = '' }: Block) {
  if (!/^(?:|sh|bash|shell|zsh|console)$/.test(lang)) return [];
  const lines = text
    .replace(/\\\n\s*|(?<=&&|\|)\n\s*/g, ' ')
    .split('\n')
    .map((line) => line.trim());
  const alternative = lines.findIndex((line) => /^(?:# *)?or\b/i.test(line));
  const own = (alternative < 0 ? lines : lines.slice(0, alternative)).filter((line) => line && !line.startsWith('#'));
  const prompted = own.filter((line) => line.startsWith('$ ')).map((line) => line.slice(2));
  const commands = (prompted.length > 0 ? prompted : own).map((line) => line.replace(/\s#\s[^'"]*$/, '').trim());
  const isWhole = (line: string) =>
    !/<<|&$|[{(]$|^(?:if|for|while|case)\b/.test(line) && !/["']/.test(line.replace(/"(?:\\.|[^"\\])*"|'[^']*'/g, ''));
  return commands.every(isWhole) && !/^#.*\b(?:expect|should)\w*\W+(?:to )?fail/im.test(text) ? commands : [];
}

function inlineCommands(value: string) {
  const text = value.replace(/^run:? +(?=`)/i, '').trim();
  if (!text.startsWith('`')) {
    const line = text.split(/\n| or /)[0]?.replace(/^"(.*)"$/, '$1') ?? '';
    return PROGRAM.test(line) && !PROSE.test(line) && !/[`—→]|\s\(|[a-z]\.$/.test(line) ? [line] : [];
  }
  const commands: string[] = [];
  for (const [, , code = '', after = ''] of text.matchAll(/(`{1,3})([^]+?)\1(?!`)([^`]*)/g)) {
    const command = code
      .replace(/\s*\n\s*/g, ' ')
      .trim()
      .replace(/^\$ /, '');
    if (!PROGRAM.test(command) && !/^[a-z][\w./-]* \S/.test(command)) break;
    // It is meant to run somewhere else, and the root may hold another project.
    if (/^\s*\(?(?:in|from|inside)\s*$/.test(after)) return [];
    commands.push(command);
    if (!/^[\s,;]*(?:&&|\+|and|then|and then|\n)\s*$/.test(after)) break;
  }
  return commands;
}
