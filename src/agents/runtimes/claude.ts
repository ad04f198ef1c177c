import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isRecord } from '../../program/own.ts';
import { parseLine } from '../../store/line-reader.ts';
import { findProgram } from '../../store/programs.ts';
import { schemaForModel } from '../schema-shape.ts';
import { canEdit, toolName } from '../tools.ts';
import { narrateClaudeEvent, readClaudeEvents } from './claude-events.ts';
import { claudeSettings } from './claude-settings.ts';
import { ask, versionHealth } from './installed.ts';
import type { AgentCli } from './runtime.ts';

const TESTED_VERSION = '2.1.358';
const MISSING = 'claude is not on PATH. Install Claude Code (npm install -g @anthropic-ai/claude-code) and log in.';
const MODEL_NAME = /claude|anthropic|opus|sonnet|haiku|^(?:fable|best|default)\b/i;

/** It refuses a budget of nothing. */
const LEAST_USD = 0.000001;

export const claude: AgentCli = {
  enforces: ['budget', 'max_turns', 'tool_rules', 'skills', 'subagents', 'user_mcp', 'fetch_guard'],
  projectFiles: ['CLAUDE.md', 'CLAUDE.local.md', '.claude', '.mcp.json'],
  protectedFolders: ['.claude', '.git'],
  takesModel: (name, isWrittenForIt) => isWrittenForIt || MODEL_NAME.test(name),
  schemaForModel,
  unavailable: async (env) => (findProgram('claude', env) ? undefined : MISSING),
  read: readClaudeEvents,
  narrate: narrateClaudeEvent,

  async examine(env) {
    const path = findProgram('claude', env);
    if (!path) return ['missing', MISSING];
    const [{ stdout: version }, auth] = await Promise.all([
      ask(path, ['--version'], env),
      ask(path, ['auth', 'status'], env).then(({ stdout }) => parseLine(stdout)),
    ]);
    if (!version) return ['error', `${path} does not run.`];
    return isRecord(auth) && auth.loggedIn === false
      ? ['error', `${version} is not logged in. Run: claude auth login`]
      : versionHealth(version, TESTED_VERSION);
  },

  async job(dispatch) {
    const { spec, context, dir } = dispatch;
    const [roleFile, settingsFile] = [join(dir, 'role.md'), join(dir, 'settings.json')];
    await writeFile(roleFile, dispatch.role);
    await writeFile(settingsFile, JSON.stringify(claudeSettings(dispatch)));
    const mcpFile = spec.mcpServers && join(dir, 'mcp.json');
    if (mcpFile) await writeFile(mcpFile, JSON.stringify({ mcpServers: spec.mcpServers }));
    const granted = spec.tools.map(toolName);
    const builtIn = granted.filter((name) => !name.startsWith('mcp__'));
    const forOwnFiles = Object.values(dispatch.writable).some(Boolean) && !canEdit(spec.tools) ? ['Write'] : [];
    const options = {
      '--input-format': 'stream-json',
      '--output-format': 'stream-json',
      '--append-system-prompt-file': roleFile,
      '--settings': settingsFile,
      '--permission-mode': context.permissionMode ?? 'dontAsk',
      '--tools': [...new Set([...builtIn, ...forOwnFiles])].join(','),
      '--mcp-config': mcpFile,
      '--model': spec.model,
      '--effort': spec.effort,
      '--max-turns': spec.maxTurns,
      '--json-schema': spec.schema && JSON.stringify(schemaForModel(spec.schema)),
      '--max-budget-usd': dispatch.maxUsd === undefined ? undefined : Math.max(LEAST_USD, dispatch.maxUsd).toFixed(6),
      '--resume': dispatch.conversation,
    };
    // `client_composed` keeps a leading `/` from running as a command, and `@path` from inlining a file.
    const message = { type: 'user', message: { role: 'user', content: dispatch.prompt }, client_composed: true };
    return {
      command: 'claude',
      args: [
        '--print',
        '--verbose',
        ...(mcpFile || builtIn.length === granted.length ? ['--strict-mcp-config'] : []),
        ...Object.entries(options).flatMap(([flag, value]) => (value === undefined ? [] : [`${flag}=${value}`])),
      ],
      settingsFile,
      stdin: `${JSON.stringify(message)}\n`,
      env: {
        // Longer waits are the workflow's, where they are durable and visible.
        CLAUDE_CODE_MAX_RETRIES: '2',
        ...dispatch.env,
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
        // Each time that a guard refuses the result counts against this.
        MAX_STRUCTURED_OUTPUT_RETRIES: String(5 + context.guards.maxBlocks),
        ...(context.claudeConfigDir && { CLAUDE_CONFIG_DIR: context.claudeConfigDir }),
      },
      // On SIGINT it ends its tools and still reports what it has spent.
      events: { last: 'result', stopSignal: 'SIGINT', guardedBy: ['subtype', 'init'] },
    };
  },
};
