import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { once } from '../../src/store/files.ts';
import { scratchDir } from '../support/scratch.js';

const dir = scratchDir();
afterAll(() => rmSync(dir, { recursive: true }));

test('callers that race for a value make it once, and one that fails leaves it to the next', async () => {
  let made = 0;
  const make = async () => (++made === 1 ? Promise.reject(new Error('No room')) : made);
  const results = await Promise.allSettled([1, 2, 3].map(() => once(join(dir, 'value'), make)));
  expect([made, ...results.map(({ value, reason }) => value ?? reason.message)]).toEqual([2, 'No room', 2, 2]);
});
