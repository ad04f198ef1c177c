// Makes a fresh clone ready, and does nothing that is already done. It may import only Node's own modules.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

function install(dir, ...flags) {
  const stampFile = join(dir, 'node_modules', '.installed-from');
  const stamp = createHash('sha256')
    .update(readFileSync(join(dir, 'package-lock.json')))
    .digest('hex');
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  execFileSync('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error', ...flags], {
    cwd: dir,
    stdio: 'inherit',
  });
  writeFileSync(stampFile, stamp);
}

install('.', '--ignore-scripts');
await import('./build.js');
// The agent CLIs are large, so only the tests and the benchmarks get them.
if (process.argv.includes('--tests')) {
  install('test/clis');
  await import('../test/support/link-tools.js');
}
