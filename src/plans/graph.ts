import type { Block } from './blocks.ts';
import { needsIn, referencesIn, type Reference } from './references.ts';

export const GRAPH = /^(?:task )?(?:dependenc(?:y|ies)(?: graph| order| (?:&|and) execution order)?|execution order)$/;

export interface Edge {
  first: Reference[];
  second: Reference[];
  line: number;
}

const FORWARD = /[-=─.]{1,8}[>→►▶](?:\|[^|]*\|)?|[→⇒⟶➜➔]|\b(?:blocks|before|then)\b/i;
const BACKWARD = /←|<-+|\b(?:depends? on|requires?|needs?|reuses|builds on|after|blocked by|waits? for)\b/i;

/** Reads chains of arrows, Mermaid edges, sentences such as "Task 3 depends on Task 1", and tables of the same. */
export function edgesIn(blocks: Block[], read = referencesIn): Edge[] {
  return blocks.flatMap(({ kind, text, line, cells, columns }) => {
    const column = columns?.findIndex((name) => /depends|requires|after|blocked by/.test(name)) ?? -1;
    if (cells && column > 0) return [{ first: read(cells[column] ?? ''), second: read(cells[0] ?? ''), line }];
    if (/^parallel/i.test(text.replace(/^\W+/, ''))) return [];
    return text
      .split('\n')
      .flatMap((each, index) =>
        edgesOfLine(each, read).map((edge) => ({ ...edge, line: line + index + Number(kind === 'code') })),
      );
  });
}

function edgesOfLine(line: string, read: typeof referencesIn) {
  // A bracket holds a group of tasks, what a task depends on, or a remark.
  const text = line.replace(/[([]([^()[\]]*)[)\]]/g, (_, inside: string) =>
    /^(?:tasks?|and|us|[t\d\s,+&|‖∥/.–-]|(?<=\d)[a-z])+$/i.test(inside) ||
    /^(?:depends|requires|after|needs)/i.test(inside)
      ? ` ${inside} `
      : ' ',
  );
  let subject: Reference[] = [];
  return text.split(/;|\.\s|\s[#—-]\s(?=[A-Za-z]{2}(?!sk))/).flatMap((clause, place) => {
    const [head = '', ...needs] = clause.split(BACKWARD);
    const links = head
      .split(FORWARD)
      .map((part) => read(part))
      .filter((references) => references.length > 0);
    if (place === 0 || links.length > 0) subject = links.at(-1) ?? [];
    const edges = links.slice(1).map((second, index) => ({ first: links[index] ?? [], second }));
    if (needs.length === 0 || /(?:\bnot?|n't)\s*$/i.test(head)) return edges;
    return [...edges, { first: read(needsIn(needs.join(' '))), second: subject }];
  });
}

/** A graph drawn over several lines says more than its lines do one by one. */
export const isDrawing = ({ kind, text }: Block) =>
  kind === 'code' && /[│├└┌┐┘┬┴┤┼↓↘↗↙▼]|^[ \t]*(?:[|\\/+]|-+>|→)/m.test(text);
