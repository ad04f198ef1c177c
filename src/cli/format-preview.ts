import { counted } from '../program/wording.ts';
import type { Preview, RoutePreview, StagePreview } from '../runs/preview.ts';
import { describeBound } from './format-counts.ts';
import { inert, type Screen } from './terminal.ts';

type Fact = [name: string, text: string | undefined];

const EXHAUSTED = { ask: 'ask', fail: 'fail', continue: 'go on, waived' };

function describeRoute({ outcome, goto, loop, skip, renew, reset, continueConversation }: RoutePreview): string {
  const choices = loop?.routes.map(describeRoute).join('; ');
  const notes = [
    loop && `loop ${loop.name}: at most ${loop.max}, then ${EXHAUSTED[loop.exhausted]}${choices && ` [${choices}]`}`,
    skip && `skips ${skip.join(', ')}`,
    renew && `renews ${renew.join(', ')}`,
    reset && `resets the files to before ${reset}`,
    continueConversation && 'same conversation',
  ].filter(Boolean);
  return `${outcome} → ${typeof goto === 'string' ? goto : goto.stage}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

function factsOf(stage: StagePreview): Fact[] {
  switch (stage.type) {
    case 'agent':
      return [
        ['agent', stage.agent],
        ['or', stage.others],
        ['runtime', stage.runtime],
        ['model', stage.model ?? 'default'],
        ['effort', stage.effort ?? 'default'],
        ['tools', `${stage.tools.join(', ') || 'none'}${stage.readOnly ? ' (read-only)' : ''}`],
        ['role', stage.role],
        ['prompt', stage.prompt],
      ];
    case 'command':
      return [
        ['check', stage.check],
        ['run', stage.script],
        ...Object.entries(stage.env).map(([name, value]): Fact => ['env', `${name}=${value}`]),
      ];
    case 'gate':
      return [
        ['prompt', stage.prompt],
        ['artifacts', stage.artifacts.join(', ')],
        ['choices', stage.outcomes.join(', ')],
        ['headless', stage.headless],
      ];
    case 'commit':
    case 'pr':
      return [
        stage.type === 'pr' ? ['title', stage.title] : ['message', stage.message],
        ['requires', stage.requires.join(', ')],
      ];
    case 'handoff':
      return [['file', stage.file]];
    case 'for_each':
      return [
        ['items', typeof stage.items === 'string' ? stage.items : counted(stage.items.length, 'item')],
        ['at once', String(stage.concurrency)],
      ];
    case 'parallel':
      return [['at once', String(stage.concurrency)]];
    case 'group':
    case 'engine':
      return [];
  }
}

export function printPreview({ line: print, paint }: Screen, preview: Preview) {
  const printed: string[] = [];
  const line = (text: string) => void printed.push(text);
  const roles = new Map<string, string>();

  function printFact(indent: string, [name, text]: Fact) {
    if (!text?.trim()) return;
    const lines = inert(text).trimEnd().split('\n');
    if (lines.length === 1) return line(`${indent}${paint('dim', `${name}:`)} ${lines[0]}`);
    line(`${indent}${paint('dim', `${name}:`)}`);
    for (const each of lines) line(`${indent}${paint('dim', '│')} ${each}`.trimEnd());
  }

  /** An agent file is long, so it is shown at its first use only. */
  function shortened(stage: StagePreview): StagePreview {
    if (stage.type !== 'agent') return stage;
    const first = roles.get(stage.role);
    if (first === undefined) roles.set(stage.role, stage.name);
    return first === undefined ? stage : { ...stage, role: `as for "${first}"` };
  }

  function printStage(stage: StagePreview, indent: string, note = '') {
    line(`\n${indent}${paint('bold', stage.name)}  ${paint('dim', stage.type + note)}`);
    const facts: Fact[] = [
      ...stage.when.map((condition): Fact => ['when', condition]),
      ...stage.routes.map((route): Fact => ['on', describeRoute(route)]),
      ...factsOf(shortened(stage)),
    ];
    for (const fact of facts) printFact(`${indent}  `, fact);
    for (const inner of 'stages' in stage ? stage.stages : []) printStage(inner, `${indent}  `);
  }

  line(`${paint('bold', preview.pipeline)}  ${paint('dim', 'a dry run: nothing is started')}`);
  printFact('  ', ['workspace', preview.workspace]);
  printFact('  ', ['budget_usd', preview.budgetUsd?.toString()]);
  for (const stage of preview.stages) printStage(stage, '');
  for (const stage of preview.post) printStage(stage, '', ', once the run has passed or failed');
  for (const notice of preview.notices) line(`\n${inert(notice)}`);
  line(`\n${describeBound(preview.dispatches)}`);
  print(printed.join('\n'));
}
