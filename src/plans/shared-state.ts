import { fieldsOf, textOf } from './document.ts';
import type { Draft, Wait } from './draft.ts';
import { cleanPath, isPath, wordsOf } from './path-words.ts';
import { needsIn, NOTHING, PRECONDITIONS, referencesIn, type Resolve } from './references.ts';

const PRODUCES = /^(?:interfaces? produced|produces)$/;
const CONSUMES = /^(?:interfaces? consumed|consumes)$/;
const TABLE = /\b(?:create|alter) table (?:if not exists )?[`"]?(\w+)|\b(\w+)`? table\b/gi;
const NOT_A_NAME =
  /^(?:a|an|the|this|that|new|each|one|same|its|data|database|db|and|or|of|in|to|no|markdown|html|lookup)$/;

const fieldText = ({ blocks }: Draft, name: RegExp) => fieldsOf(blocks, name).map(textOf).join('\n');

/** The names in a list of interfaces: each code span's first identifier or route, or else each phrase. */
function namesIn(text: string) {
  const spans = [...text.matchAll(/`([^`\n]+)`/g)].map(([, code = '']) => code);
  const names = spans.map(
    (code) =>
      /\/[\w/:{}-]+|\w+/.exec(
        code.replace(/^(?:(?:export|async|function|def|class|interface|type|const|GET|POST|PUT|PATCH|DELETE) )+/, ''),
      )?.[0] ?? '',
  );
  const phrases = text.split(/[,;\n]/).map((phrase) => phrase.replace(/[`*]|\(.*/g, '').trim());
  const identifiers = text.match(/\b[A-Z]?[a-z]+[A-Z]\w*/g) ?? [];
  return [...names, ...phrases, ...identifiers].filter((name) => !NOTHING.test(name)).map((name) => name.toLowerCase());
}

const endingsOf = (path: string) =>
  path
    .split('/')
    .map((_, index, parts) => parts.slice(index).join('/'))
    .filter(Boolean);

/** The waits that no line states: on the task that makes an interface, a table or a file that this one uses. */
export function sharedStateWaits(drafts: Draft[], resolve: Resolve): Wait[] {
  const producers = new Map<string, Draft>();
  for (const draft of drafts.toReversed())
    for (const name of namesIn(fieldText(draft, PRODUCES))) producers.set(name, draft);

  const latest = new Map<string, Draft>();
  return drafts.map((task) => {
    const consumed = fieldText(task, CONSUMES);
    const needed = namesIn(`${consumed}\n${fieldText(task, PRECONDITIONS)}`);
    const prose = task.blocks.map(({ kind, text }) => (kind === 'code' ? '' : text)).join('\n');
    const tables = [...prose.matchAll(TABLE)]
      .map(([, created, named]) => (created ?? named ?? '').toLowerCase())
      .filter((name) => !NOT_A_NAME.test(name))
      .map((name) => `table ${name}`);
    const paths = wordsOf(prose)
      .filter(isPath)
      .map(({ text }) => cleanPath(text));
    // A path cut short, such as a bare name, may be any file that ends so, which the engine would take for another.
    const uses = paths.flatMap((path) => [`ends ${path}`, ...endingsOf(path).map((ending) => `is ${ending}`)]);
    const on = [
      ...resolve(referencesIn(needsIn(consumed))),
      ...needed.flatMap((name) => producers.get(name) ?? []),
      ...[...tables, ...uses].flatMap((key) => latest.get(key) ?? []),
    ];
    const writes = task.files.flatMap((path) => [`is ${path}`, ...endingsOf(path).map((ending) => `ends ${ending}`)]);
    for (const key of [...tables, ...writes]) latest.set(key, task);
    return { task, on };
  });
}
