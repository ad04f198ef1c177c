import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import type { Environment } from '../../store/environments.ts';
import { schemaForModel } from '../schema-shape.ts';
import { canEdit, toolName } from '../tools.ts';
import { narrateClaudeEvent, readClaudeEvents } from './claude-events.ts';
import { claudeSettings } from './claude-settings.ts';
import type { Runtime } from './runtime.ts';

const INSTALL = 'Install Claude Code (npm install -g @anthropic-ai/claude-code) and log in.';

export const findClaude = (env: Environment) => which('claude', { path: env.PATH || '/nowhere', nothrow: true });

export const claude: Runtime = {
  unavailable: async (env) => ((await findClaude(env)) ? undefined : `claude is not on PATH. ${INSTALL}`),
  read: readClaudeEvents,
  narrate: narrateClaudeEvent,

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
      '--max-budget-usd': dispatch.maxUsd?.toFixed(6),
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
      events: { last: 'result', stopSignal: 'SIGINT' },
    };
  },
};
