import { userInfo } from 'node:os';
import { apiOf, launchBrowser, linkTo } from '../support/browser.js';
import { bash } from '../support/model.js';
import { until } from '../support/scratch.js';
import { agent, command, createWorld, gate, HOLD } from '../support/world.js';

const world = createWorld();
let browser, link, page, complaints;

beforeAll(async () => {
  [browser, { web: link }] = await Promise.all([launchBrowser(), world.json('engine', 'start')]);
});
beforeEach(async () => {
  page = await browser.newPage();
  complaints = [];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (said) => /Content Security Policy/i.test(said.text()) && complaints.push(said.text()));
});
afterEach(() => page.close());
afterAll(() => Promise.all([browser.close(), world.close()]));

const card = (name) => page.getByRole('region', { name, exact: true });
const sees = (text, within = page) => within.getByText(text).first().waitFor();
const press = (name) => page.getByRole('button', { name, exact: typeof name === 'string' }).click();
const stageIs = (name, status) => page.locator(`[data-stage="${name}"].${status}`).waitFor();

async function waitingRun(options, ...args) {
  const project = await world.project(options);
  const id = await project.detach(...args);
  await project.gw('wait', id);
  return { project, id };
}

test('a person rejects with feedback, sees the loop go round, and approves', async () => {
  await page.goto(link);
  await sees('No runs yet');
  expect(page.url()).toBe(`${new URL(link).origin}/`);

  const project = await world.project({
    pipeline: {
      loops: { polish: 3 },
      stages: [
        agent('write'),
        command('check', 'echo "checked $(cat greeting.txt)"'),
        gate('ship', {
          prompt: 'Is it polite?',
          artifacts: ['plan.md', 'notes'],
          on: { reject: { goto: 'write', loop: 'polish' } },
        }),
      ],
    },
    files: {
      'plan.md': '# The plan\n\n| Step |\n| --- |\n| Greet |\n',
      'notes/deep/why.txt': 'To be kind.',
      'notes/.env': 'KEY=1',
      '.gitignore': 'started\nrelease\n',
    },
    model({ turn, all }) {
      if (turn > 0) return 'It greets.';
      if (!all.includes('Say please')) return bash('echo hi > greeting.txt');
      return { text: 'Adding manners.', ...bash(`echo hi please > greeting.txt; ${HOLD}`) };
    },
  });
  const id = await project.detach();
  await sees('Is it polite?');
  await until(async () => (await page.title()) === '(1) Gatewalk');
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');

  await page.getByRole('heading', { name: 'The plan' }).waitFor();
  await page.getByRole('cell', { name: 'Greet', exact: true }).waitFor();
  await sees('To be kind.', card('notes'));
  expect(await card('notes').locator('summary').allTextContents()).toEqual(['deep/why.txt']);
  expect((await apiOf(link)(`/runs/${id}/artifact?path=${project.dir}/notes/.env`)).status).toBe(400);
  expect(await card('Changes').locator('.diff-code-insert').textContent()).toBe('hi');
  await card('Checks').getByText('check#1').click();
  await sees('checked hi', card('Checks'));
  await page.getByLabel('Feedback').fill('Say please');
  await press(/^reject goes back to write/);

  await stageIs('write', 'running');
  await sees('polish 1/3', card('Pipeline'));
  await sees('Adding manners.', card('Working now'));
  await sees(`by ${userInfo().username} on the web page`, card('Timeline'));
  project.write({ release: '' });
  await stageIs('ship', 'waiting');

  await page.getByRole('link', { name: /Review/ }).click();
  await sees('hi please', card('Changes'));
  await press(/^approve/);
  await stageIs('ship', 'passed');
  expect((await project.json('wait', id)).status).toBe('passed');
  expect((await apiOf(link)(`/runs/${id}/timeline`)).body.filter(({ kind }) => kind === 'gate')).toMatchObject([
    { id: 'ship#1', outcome: 'reject', via: 'web' },
    { id: 'ship#2', outcome: 'approve', via: 'web' },
  ]);

  await page.getByRole('link', { name: 'Prompts' }).click();
  await sees('Say please', card('Prompt'));
  await page.getByRole('link', { name: 'Statistics' }).click();
  await sees('1 of 2 stopped', card('Where work is stopped'));
  expect(complaints).toEqual([]);
});

test('a gate that is answered elsewhere says by whom, and does not turn into the next one', async () => {
  const stages = [command('work', 'true'), gate('ask', { on: { reject: 'work' } })];
  const { project, id } = await waitingRun({ pipeline: { stages } });
  await page.goto(linkTo(link, `/runs/${id}/gates/ask%231`));
  await page.getByLabel('Feedback').fill('Half a thought');
  await project.gw('reject', id, '--feedback', 'Once more');
  await sees(/Answered reject by .* on the command line/);
  await sees('Once more');
  await sees('Your feedback was not sent: Half a thought');
  await project.gw('wait', id);
  expect(await page.getByRole('button', { name: /^approve/ }).count()).toBe(0);
});

test("an agent's text is never HTML, an image or a script link", async () => {
  const { origin } = new URL(link);
  const text = [
    '<img src="/bait-1" onerror="document.title = 1"><script>document.title = 1</script>',
    `![picture](${origin}/bait-2) [run](javascript:alert(1)) [near](/bait-3) [far](${origin}/docs) \u202e`,
  ].join('\n\n');
  const { id } = await waitingRun(
    {
      pipeline: {
        stages: [
          agent('say', { task: '{task}' }),
          command('copy', 'cp plan.md "<b>.md"'),
          gate('ask', { artifacts: ['plan.md'] }),
        ],
      },
      files: { 'plan.md': text },
      model: () => text,
    },
    '<i>a task</i>',
  );
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  for (const [path, where] of [
    ['gates/ask%231', 'plan.md'],
    ['steps/say%231', 'What it said'],
    ['changes', 'Changes'],
  ]) {
    await page.goto(linkTo(link, `/runs/${id}/${path}`));
    await sees('<script>document.title = 1</script>', card(where));
    await sees('<U+202E>', card(where));
    expect(await page.locator('h1').first().textContent()).toBe('<i>a task</i>');
    expect(await page.locator('main :is(img, script, b)').count()).toBe(0);
    const links = await page.locator('.prose a').evaluateAll((all) => all.map(({ href }) => href));
    expect([...new Set(links)]).toEqual(where === 'Changes' ? [] : [`${origin}/docs`]);
  }
  expect([...complaints, ...asked.filter((url) => url.includes('bait') || !url.startsWith(origin))]).toEqual([]);
});

test('a run is steered, paused, resumed with its own environment, and cancelled', async () => {
  const { project, id } = await waitingRun({
    pipeline: { stages: [gate('ask'), command('show', `echo "$WHOSE" > seen; ${HOLD}`)] },
    env: { WHOSE: 'the shell' },
  });
  await page.goto(linkTo(link, `/runs/${id}`));
  await press('Steer');
  await page.getByRole('textbox').fill('Mind the docs');
  await press('Send guidance');
  await sees('Mind the docs', card('Decisions and events'));
  await press('Pause');
  await press('Pause the run');
  await press('Resume');
  await press('Resume the run');
  await stageIs('ask', 'waiting');
  await project.gw('approve', id);
  await until(() => project.read('started'));
  expect(project.lines('seen')).toEqual(['the shell']);
  await press('Cancel');
  await press('Cancel the run');
  await sees('cancelled', page.locator('.run-head'));
  await press('Resume');
  await press('Resume the run');
  await sees(`gatewalk resume ${id}`, page.getByRole('alert'));
});

test('the prompts are those that the run froze, with overlays marked', async () => {
  const overlay = '.claude/agents/planner.md';
  const { project, id } = await waitingRun({
    pipeline: { stages: [gate('ask'), agent('plan', { agent: 'planner' })] },
    files: { [overlay]: '<!-- append -->\nName the migrations.' },
  });
  project.write({ [overlay]: '<!-- append -->\nEdited since.' });
  await page.goto(linkTo(link, `/runs/${id}/prompts`));
  await sees('Do the plan stage.', card('Prompt'));
  await sees('Name the migrations.', card('Role: planner'));
  expect(await page.locator('.overlay').textContent()).toMatch(
    /planner\.md.*overlay, adds.*Name the migrations\.\s*$/s,
  );
});

test('a long diff and a long log are drawn a part at a time, and can be read to the end', async () => {
  const each = {
    name: 'each',
    type: 'for_each',
    items: ['a', { id: 'T2', title: 'Sweep the yard' }],
    stages: [command('touch', 'true')],
  };
  const stages = [command('make', 'seq 5000 > long.txt; seq 100000'), each, gate('ask')];
  const { id } = await waitingRun({ pipeline: { stages } });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(linkTo(link, `/runs/${id}/changes`));
  await page.locator('.diff-line').first().waitFor();
  await until(async () => {
    await page.keyboard.press('End');
    return page.locator('.diff-code', { hasText: /^5000$/ }).count();
  });
  expect(await page.locator('.diff-line').count()).toBeLessThan(600);

  await page.getByRole('link', { name: 'Overview' }).click();
  await sees('Sweep the yard', card('Pipeline'));
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  await page.locator('[data-stage="make"]').click();
  const lines = async () => (await page.locator('.log').textContent()).split('\n').map(Number);
  const last = await lines();
  expect([last.at(-1), last.length < 10_000]).toEqual([100_000, true]);
  await press('Earlier');
  await sees('before the end');
  expect((await lines()).at(-1)).toBe(last[0] - 1);
});

test("stages of one name are told apart, and a spent loop's gate says where each choice leads", async () => {
  const inner = { name: 'inner', type: 'pipeline', file: 'inner.yaml' };
  const failing = command('check', 'echo "# broken"; false', { on: { fail: { goto: 'inner', loop: 'repair' } } });
  const { id } = await waitingRun({
    pipeline: { loops: { repair: 0 }, stages: [inner, failing] },
    files: { 'inner.yaml': { stages: [command('check', 'true')] } },
  });
  await page.goto(linkTo(link, `/runs/${id}`));
  const target = (stage) => page.locator(`a[data-stage="${stage}"]`).getAttribute('href').then(decodeURIComponent);
  expect([await target('inner.check'), await target('check')]).toEqual([
    `/runs/${id}/steps/inner#1/check#1`,
    `/runs/${id}/gates/check#1/repair#1`,
  ]);
  await page.getByRole('link', { name: /Review/ }).click();
  await sees('# broken', card('From check'));
  await sees('goes back to inner');
  expect(await page.locator('.choices small').allTextContents()).toEqual([
    'goes back to inner',
    'goes on',
    'fails the run',
  ]);
});

test('without the link, the page shows nothing but how to get one', async () => {
  await page.goto(`${new URL(link).origin}/runs?token=wrong`);
  await sees('Open this page from your terminal');
  expect(await page.context().cookies()).toEqual([]);
});
