// A user with an empty home, who runs the built CLI in an environment made from nothing.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startModel } from './model.js';
import { codexConfig } from './responses.js';
import { scratchDir, until, writeFiles } from './scratch.js';
import { AGENT_CLIS, CLI, TOOLS } from './tools.js';

export const WORKER_AGENT = '---\ntools: Bash, Read, Edit, Write\n---\nYou are the worker.\n';

/** A shell command that says that it has started, and then waits until the test creates `release`. */
export const HOLD = 'echo started >> started; until [ -e release ]; do sleep 0.05; done';

export function createWorld(baseEnv = {}) {
  const root = scratchDir();
  const home = join(root, 'home');
  const children = new Set();
  const models = [];
  mkdirSync(home);
  const env = {
    HOME: home,
    TMPDIR: root,
    PATH: [AGENT_CLIS, TOOLS, '/usr/bin', '/bin'].join(':'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    ANTHROPIC_API_KEY: 'dummy-key',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // So that a world which has lost its `temporal` never goes to the network for one.
    GATEWALK_TEMPORAL_RELEASES: `file://${root}`,
    ...baseEnv,
  };

  /** Starts a process. Awaiting `done` gives its exit code and its output. */
  function launch(command, args, options = {}) {
    const child = spawn(command, args, {
      cwd: options.cwd ?? root,
      env: { ...env, ...options.env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    children.add(child);
    const done = once(child, 'close').then(([code]) => {
      children.delete(child);
      return { code, ...output };
    });
    return { child, output, done };
  }

  function shell(options) {
    const begin = (...args) => launch(process.execPath, [CLI, ...args], options);
    const gw = (...args) => begin(...args).done;
    async function json(...args) {
      const { stdout, stderr } = await gw(...args, '--json');
      if (!stdout) throw new Error(`gatewalk ${args.join(' ')} said: ${stderr}`);
      return JSON.parse(stdout);
    }
    return { begin, gw, json };
  }

  const outside = shell();
  let projects = 0;

  /** A git repository with `pipeline.yaml` and the agent `worker`. `model` answers its agents' requests. */
  async function project({ pipeline, files, model: answer = () => 'Done.', env: more, git = true, name }) {
    const dir = join(root, name ?? `project-${++projects}`);
    const model = await startModel(answer);
    models.push(model);
    writeFiles(dir, { 'pipeline.yaml': pipeline, 'agents/worker.md': WORKER_AGENT, ...files });
    const runGit = (...args) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8' }).trim();
    if (git) {
      runGit('init', '--quiet', '--initial-branch=main');
      runGit('config', 'user.name', 'Test');
      runGit('config', 'user.email', 'test@example.com');
      runGit('add', '--all');
      runGit('commit', '--quiet', '--message', 'Start');
    }
    const codexHome = join(home, `codex-${models.indexOf(model)}`);
    writeFiles(codexHome, { 'config.toml': codexConfig(model.url) });
    const ownEnv = { ANTHROPIC_BASE_URL: model.url, CODEX_HOME: codexHome, LOOPBACK_KEY: 'dummy-key', ...more };
    const here = shell({ cwd: dir, env: ownEnv });
    const read = (file) => (existsSync(join(dir, file)) ? readFileSync(join(dir, file), 'utf8') : undefined);
    return {
      ...here,
      dir,
      env: { ...env, ...ownEnv },
      requests: model.requests,
      git: runGit,
      read,
      // A shell makes a file before it writes the first line.
      lines: (file) => (read(file)?.trim() || undefined)?.split('\n') ?? [],
      write: (changed) => writeFiles(dir, changed),
      withEnv: (changed) => shell({ cwd: dir, env: { ...ownEnv, ...changed } }),
      run: (...args) => here.json('run', '-f', 'pipeline.yaml', ...args),
      detach: async (...args) => (await here.json('run', '-f', 'pipeline.yaml', '--detach', ...args)).id,
      async follow(...args) {
        const started = here.begin('run', '-f', 'pipeline.yaml', ...args);
        return { ...started, id: await until(() => /^\w{12}(?=\n)/.exec(started.output.stdout)?.[0]) };
      },
    };
  }

  /** Temporal's own CLI, on this world's server. */
  async function temporal(...args) {
    const { address, namespace } = await outside.json('engine', 'status');
    return launch('temporal', [...args, '--address', address, '--namespace', namespace]).done;
  }

  async function close() {
    const { running, embedded } = await outside.json('engine', 'status').catch(() => ({}));
    const runs = running && embedded ? await outside.json('runs') : [];
    await Promise.all(runs.filter(({ status }) => status === 'running').map(({ id }) => outside.gw('cancel', id)));
    for (const child of children) child.kill('SIGKILL');
    await outside.gw('engine', 'stop');
    await Promise.all(models.map((model) => model.close()));
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }

  return { ...outside, root, env, store: join(home, '.gatewalk'), launch, project, temporal, close };
}

export const statuses = ({ stages }) => Object.fromEntries(stages.map(({ name, status }) => [name, status]));
export const command = (name, run, more) => ({ name, type: 'command', run, ...more });
export const gate = (name, more) => ({ name, type: 'human_gate', ...more });
export const agent = (name, more) => ({ name, agent: 'worker', task: `Do the ${name} stage.`, ...more });
