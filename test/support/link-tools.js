// Gathers the programs that the tests need into one folder, installing those that the machine lacks.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { CACHE, CLI, fromConda, TOOLS } from './tools.js';

function link(name, target) {
  rmSync(join(TOOLS, name), { force: true });
  symlinkSync(target, join(TOOLS, name));
}

const PROGRAMS = { git: 'git', tmux: 'tmux', ps: 'procps-ng', sqlite3: 'sqlite', 'docker-compose': 'docker-compose' };

mkdirSync(TOOLS, { recursive: true });
link('node', process.execPath);
for (const [name, packageName] of Object.entries(PROGRAMS)) {
  link(name, which.sync(name, { nothrow: true }) ?? fromConda(name, packageName));
}

function chromium() {
  const find = () =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!find() && process.getuid?.() === 0 && which.sync('apt-get', { nothrow: true })) {
    const options = {
      stdio: ['ignore', 'ignore', 'inherit'],
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    };
    execFileSync('apt-get', ['update'], options);
    execFileSync('apt-get', ['install', '--yes', '--no-install-recommends', 'chromium', 'fonts-liberation'], options);
  }
  const found = find();
  if (!found) throw new Error("The web page's tests need Chromium. Put `chromium` on PATH.");
  return found;
}
link('chromium', chromium());

// Gatewalk finds or installs Temporal once, so that each test's home need not.
if (!existsSync(join(TOOLS, 'temporal'))) {
  const home = join(CACHE, 'home');
  const env = { ...process.env, GATEWALK_HOME: home, TEMPORAL_ADDRESS: '', GATEWALK_TEMPORAL_PROFILE: '' };
  for (const verb of ['start', 'stop'])
    execFileSync(process.execPath, [CLI, 'engine', verb], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  link('temporal', JSON.parse(readFileSync(join(home, 'engine/binary.json'), 'utf8')).path);
}
