import { advances } from '../program/program.ts';
import type { Preview, RoutePreview, StagePreview } from './preview.ts';

const MAX_DETAIL = 60;

/** Mermaid reads quotes, HTML, Markdown and directives inside a label, but never in a character given by its number. */
const escape = (text: string) =>
  text.replace(/\s+/g, ' ').replace(/[^\p{L}\p{N} ,.?=!/-]/gu, (character) => `#${character.codePointAt(0)};`);

const label = (...lines: (string | undefined)[]) =>
  `"${lines.flatMap((line) => (line ? escape(line) : [])).join('<br>')}"`;

function detailOf(stage: StagePreview) {
  if (stage.type === 'agent') return stage.agent;
  if (stage.type === 'for_each')
    return typeof stage.items === 'string' ? `for each of ${stage.items}` : `for each of ${stage.items.length}`;
  if (stage.type !== 'command') return ['parallel', 'commit', 'pr', 'handoff'].find((type) => type === stage.type);
  const [first = ''] = (stage.check ? `check ${stage.check}` : stage.script).trim().split('\n');
  return first.length > MAX_DETAIL ? `${first.slice(0, MAX_DETAIL)}…` : first;
}

const SHAPES: Record<string, [string, string]> = { agent: ['(', ')'], gate: ['{{', '}}'], command: ['[', ']'] };

/** A Mermaid flowchart. No id comes from a name, so none can be a keyword. */
export function toMermaid({ stages, post }: Pick<Preview, 'stages' | 'post'>): string {
  const lines = ['flowchart TD'];
  let nodes = 0;
  const newId = () => `n${++nodes}`;
  const write = (depth: number, line: string) => lines.push('  '.repeat(depth) + line);

  function drawStage(stage: StagePreview, depth: number): string {
    const id = newId();
    const parts = [stage.name, detailOf(stage), ...stage.when.map((condition) => `when ${condition}`)];
    if (!('stages' in stage)) {
      const [open, close] = SHAPES[stage.type] ?? ['[[', ']]'];
      write(depth, `${id}${open}${label(...parts)}${close}`);
      return id;
    }
    write(depth, `subgraph ${id}[${label(parts.filter(Boolean).join(', '))}]`);
    if (stage.type === 'parallel') for (const member of stage.stages) drawStage(member, depth + 1);
    else drawList(stage.stages, depth + 1);
    write(depth, 'end');
    return id;
  }

  /** Gives the node at which the run ends. An inner list has one only if a route leads there. */
  function drawList(list: StagePreview[], depth: number, start?: string) {
    const ids = new Map(list.map((stage) => [stage.name, drawStage(stage, depth)]));
    const order = [...ids.values()];
    const exits = new Map<string, string>();
    function exit(name: 'end' | 'fail') {
      const id = exits.get(name) ?? newId();
      if (!exits.has(name)) write(depth, `${id}([${label(name)}])`);
      exits.set(name, id);
      return id;
    }
    if (start) write(depth, `${start} --> ${order[0]}`);
    for (const [index, stage] of list.entries()) {
      const [from, next] = [order[index], order[index + 1]];
      function drawRoute({ outcome, goto, loop }: RoutePreview, prefix = '') {
        const to =
          typeof goto === 'object' ? ids.get(goto.stage) : goto === 'next' ? (next ?? exit('end')) : exit(goto);
        const text = label(prefix + outcome, loop && `${loop.name}, at most ${loop.max}`);
        write(depth, `${from} ${advances(outcome) && !prefix ? '-->' : '-.->'}|${text}| ${to}`);
        for (const choice of loop?.routes ?? []) drawRoute(choice, `${loop?.name} spent, `);
      }
      const onward = stage.outcomes.find(
        (outcome) => advances(outcome) && !stage.routes.some((route) => route.outcome === outcome),
      );
      const text = !onward ? 'skipped' : stage.type === 'gate' && onward;
      if ((onward || stage.when.length > 0) && (next || start))
        write(depth, `${from} -->${text ? `|${label(text)}|` : ''} ${next ?? exit('end')}`);
      for (const route of stage.routes) drawRoute(route);
    }
    return start && exit('end');
  }

  write(1, 'n0(["start"])');
  const end = drawList(stages, 1, 'n0');
  if (post.length > 0) {
    const block = { name: 'post, pass or fail', when: [], routes: [], outcomes: [], stages: post };
    write(1, `${end} --> ${drawStage({ ...block, type: 'group' }, 1)}`);
  }
  return lines.join('\n');
}
