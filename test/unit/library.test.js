import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkPipelines } from '../../src/runs/check.ts';
import { testPipelines } from '../../src/runs/testing/index.ts';
import { ROOT } from '../support/tools.js';

const FOLDER = join(ROOT, 'library/pipelines');
const projectDir = join(ROOT, 'library/demo/project');
const pipelines = readdirSync(FOLDER, { recursive: true }).filter((name) => /(?<!\.test)\.yaml$/.test(name));

test.each(pipelines)('%s is valid, and its cases pass and take every route and choice', async (name) => {
  const tests = join(FOLDER, name.replace(/yaml$/, 'test.yaml'));
  expect(checkPipelines({ pipeline: join(FOLDER, name), projectDir })).toMatchObject([{ valid: true, problems: [] }]);
  expect(existsSync(tests)).toBe(true);
  const [{ problems, cases, untaken }] = await testPipelines([tests], projectDir);
  expect([...problems, ...cases.flatMap(({ failures }) => failures), ...untaken]).toEqual([]);
});
