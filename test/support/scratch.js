import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';

export const scratchDir = () => realpathSync(mkdtempSync(join(tmpdir(), 'gatewalk-test-')));

/** An object is written as YAML. */
export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(
      join(dir, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content),
    );
  }
}

/** Waits until the test gives something truthy, and gives that. */
export async function until(test, timeoutMs = 45_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline;) {
    const start = Date.now();
    const value = await test();
    if (value) return value;
    // A test that starts a process must leave the machine to what it is waiting for.
    await sleep(Math.max(25, Math.min(Date.now() - start, 500)));
  }
  throw new Error(`Timed out waiting for: ${test}`);
}
