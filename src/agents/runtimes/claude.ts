import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import type { Environment } from '../../store/environments.ts';
import { schemaForModel } from '../schema-shape.ts';
import { canEdit, EDITING_TOOLS, toolName } from '../tools.ts';
import { narrateClaudeEvent, readClaudeEvents } from './claude-events.ts';
import type { Dispatch, Runtime } from './runtime.ts';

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
    await writeFile(settingsFile, JSON.stringify({ permissions: { allow: allowRules(dispatch) } }));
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
      '--model': spec.model,
      '--effort': spec.effort,
      '--max-turns': spec.maxTurns,
      '--json-schema': spec.schema && JSON.stringify(schemaForModel(spec.schema)),
      '--resume': dispatch.conversation,
    };
    // `client_composed` keeps a leading `/` from running as a command, and `@path` from inlining a file.
    const message = { type: 'user', message: { role: 'user', content: dispatch.prompt }, client_composed: true };
    return {
      command: 'claude',
      args: [
        '--print',
        '--verbose',
        ...(builtIn.length === granted.length ? ['--strict-mcp-config'] : []),
        ...Object.entries(options).flatMap(([flag, value]) => (value === undefined ? [] : [`${flag}=${value}`])),
      ],
      stdin: `${JSON.stringify(message)}\n`,
      env: {
        // Longer waits are the workflow's, where they are durable and visible.
        CLAUDE_CODE_MAX_RETRIES: '2',
        ...dispatch.env,
        CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
        ...(context.claudeConfigDir && { CLAUDE_CONFIG_DIR: context.claudeConfigDir }),
      },
      // On SIGINT it ends its tools and still reports what it has spent.
      events: { last: 'result', stopSignal: 'SIGINT' },
    };
  },
};

/** File tools stay inside the workspace, but for the step's own files. A bare `Edit` or `Read` would allow any path. */
function allowRules({ spec, writable, readable }: Dispatch): string[] {
  const literal = (path: string) => `/${path.replace(/[\\*?[\]()]/g, '\\$&')}`;
  const tools = spec.tools.flatMap((rule) => {
    if (EDITING_TOOLS.includes(rule)) return ['Edit(./**)'];
    return ['Read', 'Glob', 'Grep'].includes(rule) ? [] : [rule];
  });
  const own = Object.values(writable).filter((path) => path !== undefined);
  return [
    ...tools,
    ...own.map((path) => `Edit(${literal(path)})`),
    ...[...readable, ...own].flatMap((path) => [`Read(${literal(path)})`, `Read(${literal(path)}/**)`]),
  ];
}
