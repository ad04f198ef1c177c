import { faultRun } from './fault-run.js';
import { KINDS } from './killer.js';

(process.platform === 'linux' ? describe : describe.skip)('runs whose processes are killed at random', () => {
  test('end as an undisturbed one does', async () => {
    const { failures, kills, realRuns, answers } = await faultRun({ seed: 1, runs: 3 });
    expect({ failures, realRuns, answers }).toEqual({ failures: [], realRuns: 1, answers: 6 });
    expect(new Set(kills.map(({ kind }) => kind))).toEqual(new Set(KINDS));
  }, 180_000);
});
