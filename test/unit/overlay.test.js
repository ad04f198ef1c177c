import { applyOverlay } from '../../src/agents/overlay.ts';
import { render } from '../../src/templates/render.ts';
import { compileProject } from '../support/compile.js';

const RULES = '## Rules\n\n<!-- governance -->\nNever commit.';
const BASE = `Intro.\n\n## Process\n\nThink.\n\n${RULES}`;
const APPEND = '<!-- append -->\n';
const FENCED = '````md\n```\n## Process\n```\n````';

test.each([
  ['append adds at the end', `${APPEND}More.`, `${BASE}\n\nMore.`],
  ['a BOM, blank lines, CRLF and case do not matter', '\uFEFF\r\n\r\n<!--APPEND-->\r\nA\r\nB\r\n', `${BASE}\n\nA\nB`],
  ['a part extends its section', `${APPEND}## override:  PROCESS \nAct.`, BASE.replace('Think.', 'Think.\n\nAct.')],
  ['a part with no section is a new one', `${APPEND}## Override: Style\nShort.`, `${BASE}\n\n## Style\n\nShort.`],
  [
    'a part replaces a section',
    `${APPEND}## Override: Process\n<!-- Replace -->\nAct.`,
    BASE.replace('Think.', 'Act.'),
  ],
  [
    'a protected section is extended instead',
    `${APPEND}## Override: Rules\n<!-- replace -->\nCommit.`,
    `${BASE}\n\nCommit.`,
    /"Rules" is protected/,
  ],
  [
    'text before the first part is added at the end',
    `${APPEND}Too.\n## Override: Process\nAct.`,
    `${BASE.replace('Think.', 'Think.\n\nAct.')}\n\nToo.`,
  ],
  [
    'a part may be a heading of any level',
    `${APPEND}### Override: Process\n<!-- replace -->\nAct.`,
    BASE.replace('Think.', 'Act.'),
  ],
  [
    'a part in a code fence is text',
    `${APPEND}~~~\n## Override: Rules\n~~~`,
    `${BASE}\n\n~~~\n## Override: Rules\n~~~`,
  ],
  [
    'a replace line in a code fence is text',
    `${APPEND}## Override: Process\n~~~\n<!-- replace -->\n~~~`,
    BASE.replace('Think.', 'Think.\n\n~~~\n<!-- replace -->\n~~~'),
  ],
  ['replace keeps the protected sections', '<!-- replace -->\nNew.', `New.\n\n${RULES}`],
  ['so does a file with no tag', 'New.', `New.\n\n${RULES}`],
  ['a replacement cannot shadow one', '## Rules\nCommit.', `${RULES}\n\nCommit.`, /protected/],
  ['an empty file is reported', '', RULES, /is empty/],
  ['a copy of one is not repeated', `New.\n\n${RULES}`, `New.\n\n${RULES}`],
  [
    'a part without the tag is reported',
    '## Override: Process\nAct.',
    `## Override: Process\n\nAct.\n\n${RULES}`,
    /append/,
  ],
])('%s', (_, overlay, text, ...expected) => {
  const warnings = expected.map((warning) => expect.objectContaining({ message: expect.stringMatching(warning) }));
  expect(applyOverlay(BASE, overlay)).toEqual({ text, warnings });
});

test('a heading in a code fence is not a section', () => {
  const { text } = applyOverlay(
    `${FENCED}\n\n## Process\n\nOld.`,
    `${APPEND}## Override: Process\n<!-- replace -->\nNew.`,
  );
  expect(text).toBe(`${FENCED}\n\n## Process\n\nNew.`);
});

describe('in a pipeline', () => {
  const using = (agent, files, more) =>
    compileProject({ stages: [{ name: 'work', agent, task: 'Do.', ...more }] }, { files });
  const roleOf = (compiled) => render(compiled.spec(0).role, {});

  test('a project extends a shipped agent, and keeps its tools', () => {
    const shipped = using('planner');
    const extended = using('planner', {
      '.claude/agents/planner.md': `---\nmodel: haiku\n---\n\n${APPEND}Plan in French.`,
    });
    expect(roleOf(extended)).toBe(`${roleOf(shipped)}\n\nPlan in French.`);
    expect(extended.spec(0)).toMatchObject({ model: 'haiku', tools: shipped.spec(0).tools, readOnly: true });
    expect(extended.sources.filter((file) => file.endsWith('planner.md'))).toHaveLength(2);
  });

  test.each([
    ['a file with no tag simply wins', 'Mine.', 'Mine.'],
    ['a tagged one keeps what is protected', '<!-- replace -->\nMine.', `Mine.\n\n${RULES}`],
    ['a folder that is searched twice counts once', `${APPEND}Mine.`, `${BASE}\n\nMine.`],
  ])('%s', (_, text, role) => {
    expect(roleOf(using('worker', { 'agents/worker.md': text, '.claude/agents/worker.md': BASE }))).toBe(role);
  });

  test('an agent with a like name is no misspelt overlay, nor is its own overlay', () => {
    const files = {
      'agents/workers.md': `${APPEND}More.`,
      '.claude/agents/workers.md': BASE,
      '.claude/agents/worked.md': BASE,
    };
    expect(using('worker', files).errors).toEqual([]);
  });

  test("a misspelt overlay of a library's block is an error", () => {
    expect(using('qa-engineer', { '.claude/agents/bug-clases.block.md': `${APPEND}More.` }).errors).toEqual([
      expect.stringContaining('to bug-classes.block.md'),
    ]);
  });

  test('blocks and operations are extended too', () => {
    const files = {
      'agents/note.block.md': `${APPEND}Two.`,
      '.claude/agents/note.block.md': 'One.',
      'agents/writer/agent.md': `${APPEND}B`,
      'agents/writer/draft.md': `${APPEND}D`,
      '.claude/agents/writer/agent.md': 'A',
      '.claude/agents/writer/draft.md': 'C',
    };
    const compiled = using('writer', files, { operation: 'draft', task: '{{block:note}}' });
    expect(render(compiled.spec(0).task.text, {})).toBe('One.\n\nTwo.');
    expect(roleOf(compiled)).toBe('A\n\nB\n\n---\n\nC\n\nD');
  });

  test.each([
    ['an empty file', { 'agents/worker.md': '\uFEFF\r\n' }, /^agents\/worker.md:1 This file is empty/],
    [
      'front matter that hides a prompt',
      { 'agents/worker.md': '---\nmodel: haiku\n---\n', '.claude/agents/worker.md': BASE },
      /^agents\/worker.md:1 .* add the line <!-- append -->/,
    ],
    [
      'a part with no tag',
      { 'agents/worker.md': 'Hi.\n### Override: Process\nAct.', '.claude/agents/worker.md': BASE },
      /^agents\/worker.md:2 To extend/,
    ],
    ...['wroker.md', 'workers/agent.md', 'worker.md.txt'].map((file) => [
      `an overlay called ${file}`,
      { [`.claude/agents/${file}`]: `\n${APPEND}More.` },
      new RegExp(`^.claude/agents/${file}:2 .* Rename \\S+ to worker`),
    ]),
    ['nothing to extend', { 'agents/worker.md': `\n${APPEND}More.` }, /^agents\/worker.md:2 There is nothing/],
    [
      'an unreadable overlay',
      { 'agents/worker.md': Buffer.from([0xff, 0xfe, 0x41]), '.claude/agents/worker.md': BASE },
      /not UTF-8/,
    ],
    [
      'a mistake in the file beneath',
      { 'agents/worker.md': `${APPEND}More.`, '.claude/agents/worker.md': 'One.\n{{stages.nope.x}}' },
      /^.claude\/agents\/worker.md:2 /,
    ],
  ])('%s is an error', (_, files, error) => {
    expect(using('worker', files).errors).toEqual([expect.stringMatching(error)]);
  });
});
