import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, CLI, TOOLS } from './tools.js';

function link(name, target) {
  rmSync(join(TOOLS, name), { force: true });
  symlinkSync(target, join(TOOLS, name));
}

mkdirSync(TOOLS, { recursive: true });
link('node', process.execPath);
// Gatewalk finds or installs Temporal once, so that each test's home need not.
if (!existsSync(join(TOOLS, 'temporal'))) {
  const home = join(CACHE, 'home');
  const env = { ...process.env, GATEWALK_HOME: home, TEMPORAL_ADDRESS: '', GATEWALK_TEMPORAL_PROFILE: '' };
  for (const verb of ['start', 'stop'])
    execFileSync(process.execPath, [CLI, 'engine', verb], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  link('temporal', JSON.parse(readFileSync(join(home, 'engine/binary.json'), 'utf8')).path);
}
