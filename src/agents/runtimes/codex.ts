import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunContext } from '../../program/specs.ts';
import type { Environment } from '../../store/environments.ts';
import { findProgram } from '../../store/programs.ts';
import { strictSchema } from '../strict-schema.ts';
import { claude } from './claude.ts';
import { narrateCodexEvent, readCodexEvents } from './codex-events.ts';
import { codexSettings, grantOf, sandboxFlags } from './codex-settings.ts';
import { ask, versionHealth } from './installed.ts';
import type { AgentCli } from './runtime.ts';

const TESTED_VERSION = '0.177.4';
const MISSING = 'codex is not on PATH. Install it (npm install -g @openai/codex) and log in.';

/** Without its sandbox `codex` runs no command, yet ends in success. A reviewer would then judge work that it has not seen. */
async function sandboxFault(path: string, env: Environment, { permissionMode }: Pick<RunContext, 'permissionMode'>) {
  if (permissionMode === 'bypassPermissions') return undefined;
  const { ok, stderr } = await ask(path, ['sandbox', '--', 'true'], env);
  return ok
    ? undefined
    : `codex cannot run a command in its sandbox here. Try: codex sandbox -- true\n${stderr}`.trim();
}

export const codex: AgentCli = {
  enforces: [],
  projectFiles: ['AGENTS.md', 'AGENTS.override.md', '.codex'],
  protectedFolders: ['.codex', '.agents', '.aws', '.git'],
  takesModel: (name, isWrittenForIt) =>
    /^(?:gpt-|o\d|codex-)/i.test(name) || (isWrittenForIt && !claude.takesModel(name, false)),
  schemaForModel: strictSchema,
  read: readCodexEvents,
  narrate: narrateCodexEvent,

  async unavailable(env, context) {
    const path = findProgram('codex', env);
    return path ? sandboxFault(path, env, context) : MISSING;
  },

  async examine(env, context) {
    const path = findProgram('codex', env);
    if (!path) return ['missing', MISSING];
    const [{ stdout: version }, login, fault] = await Promise.all([
      ask(path, ['--version'], env),
      ask(path, ['login', 'status'], env),
      sandboxFault(path, env, context),
    ]);
    if (!version) return ['error', `${path} does not run.`];
    if (fault) return ['error', fault];
    return login.ok || env.CODEX_API_KEY
      ? versionHealth(version, TESTED_VERSION)
      : ['warning', `${version} is not logged in. Unless you have given it another provider, run: codex login`];
  },

  async job(dispatch) {
    const { spec, conversation, dir } = dispatch;
    const schema = spec.schema && strictSchema(spec.schema);
    const schemaFile = join(dir, 'schema.json');
    if (schema) await writeFile(schemaFile, JSON.stringify(schema));
    const { flags, settingsFile } = await codexSettings(dispatch);
    return {
      command: 'codex',
      args: [
        'exec',
        '--json',
        '--skip-git-repo-check',
        ...sandboxFlags(dispatch),
        ...flags,
        ...(spec.model ? [`--model=${spec.model}`] : []),
        ...(schema ? [`--output-schema=${schemaFile}`] : []),
        ...(conversation ? ['resume', conversation] : []),
        '-',
      ],
      settingsFile,
      grant: grantOf(dispatch),
      stdin: dispatch.prompt,
      env: dispatch.env,
      events: { last: ['turn.completed', 'turn.failed'], stopSignal: 'SIGINT', guardedBy: ['type', 'item.started'] },
    };
  },
};
