import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { HOOK_URL, type Grant } from '../../program/guards.ts';
import { isRecord } from '../../program/own.ts';
import { shellWord } from '../../program/scripts.ts';
import type { McpServers } from '../../program/specs.ts';
import { digestOf } from '../../store/digest.ts';
import { builtFile } from '../../store/package.ts';
import { canEdit } from '../tools.ts';
import { HOOK_TIMEOUT_SECONDS, ownFiles, type Dispatch } from './runtime.ts';

/** No stage has asked for these, and the guards could not follow them. What is typed into a terminal passes no hook. */
const FEATURES_OFF = [
  'apps',
  'browser_use',
  'computer_use',
  'goals',
  'image_generation',
  'memories',
  'multi_agent',
  'plugins',
  'unified_exec_tty',
  // Longer waits are the workflow's, where they are durable and visible.
  'unbounded_connection_retries',
];

const AS_JSON = 'Your final message is your structured result. Make it one JSON object, and nothing else.';
const NO_SHELL = 'Use the shell only to read and search files, with programs such as cat, sed -n, rg and ls.';

/**
 * These come on top of the user's own config.toml, for this process alone. Other accounts can see a command's arguments,
 * so the role, the hooks' URL and the MCP servers' secrets are in files.
 */
export async function codexSettings(dispatch: Dispatch) {
  const { spec, dir } = dispatch;
  const [roleFile, settingsFile] = [join(dir, 'role.json'), join(dir, 'hook-url')];
  const role = [dispatch.role, !spec.tools.includes('Bash') && NO_SHELL, spec.schema && AS_JSON];
  const output = { hookEventName: 'SessionStart', additionalContext: role.filter(Boolean).join('\n\n') };
  await writeFile(roleFile, JSON.stringify({ hookSpecificOutput: output }));
  await writeFile(settingsFile, HOOK_URL);
  const settings = {
    approval_policy: 'never',
    // A login shell would replace the run's PATH.
    allow_login_shell: false,
    model_reasoning_effort: spec.effort,
    project_doc_fallback_filenames: ['CLAUDE.md'],
    web_search: spec.tools.includes('WebFetch') ? 'live' : spec.tools.includes('WebSearch') ? 'cached' : 'disabled',
    agents: { enabled: false },
    skills: { include_instructions: false },
    features: { hooks: true, ...Object.fromEntries(FEATURES_OFF.map((name) => [name, false])) },
    hooks: hooksOf(dispatch, roleFile, settingsFile),
    mcp_servers: spec.mcpServers && (await serversOf(spec.mcpServers, dispatch)),
  };
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return { flags: given.map(([key, value]) => `--config=${key}=${toml(value)}`), settingsFile };
}

/** The sandbox can open only whole folders. Within them, the guards hold a patch to the step's own files. */
export function sandboxFlags(dispatch: Dispatch): string[] {
  const { spec, context } = dispatch;
  if (context.permissionMode === 'bypassPermissions') return ['--sandbox=danger-full-access'];
  const folders = new Set(ownFiles(dispatch).map(dirname));
  // Tests and builds write ignored files, so a read-only agent with Bash is held to that on the tree.
  if (!canEdit(spec.tools) && !spec.tools.includes('Bash') && folders.size === 0) return ['--sandbox=read-only'];
  return ['--sandbox=workspace-write', ...[...folders].map((folder) => `--add-dir=${folder}`)];
}

export function grantOf(dispatch: Dispatch): Grant {
  const { spec, cwd } = dispatch;
  return {
    shell: spec.tools.includes('Bash') ? 'any' : spec.tools.length > 0 ? 'reading' : 'none',
    writable: [...(canEdit(spec.tools) ? [cwd] : []), ...ownFiles(dispatch)],
    // As `codex` spells them in its tools' names.
    mcpServers: Object.keys(spec.mcpServers ?? {}).map((name) => name.replace(/\W/g, '_')),
  };
}

/**
 * `codex` runs a hook only if its settings trust that hook's digest, which is of its JSON with the keys in order.
 * Only these are vouched for, so the user's and the project's own hooks are trusted no more than they were.
 */
function hooksOf({ context: { guards } }: Dispatch, roleFile: string, settingsFile: string) {
  const handler = (words: string[], more = {}) => {
    const command = words.map(shellWord).join(' ');
    const keys = { async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command', ...more };
    return [Object.fromEntries(Object.entries(keys).toSorted(([a], [b]) => (a < b ? -1 : 1)))];
  };
  const relay = [process.execPath, builtFile('codex-hook.js'), settingsFile];
  const groups = {
    SessionStart: { hooks: handler(['cat', roleFile], { additionalContextLimit: 0 }), matcher: 'startup|compact' },
    UserPromptSubmit: { hooks: handler(relay, { onFailure: 'block' }) },
    PreToolUse: { hooks: handler(relay, { onFailure: 'block' }) },
    ...(guards.afterEdit.length > 0 && { PostToolUse: { hooks: handler(relay), matcher: 'apply_patch' } }),
    ...(guards.beforeFinish.length > 0 && { Stop: { hooks: handler(relay) } }),
  };
  const state = Object.entries(groups).map(([event, group]) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    const digest = digestOf(JSON.stringify({ event_name: name, ...group }));
    return [`/<session-flags>/config.toml:${name}:0:0`, { enabled: true, trusted_hash: `sha256:${digest}` }];
  });
  const events = Object.entries(groups).map(([event, group]) => [event, [group]]);
  return { ...Object.fromEntries(events), state: Object.fromEntries(state) };
}

async function serversOf(servers: McpServers, { dir, env }: Dispatch) {
  const entries = Object.entries(servers).map(async ([name, { command, args = [], env: own = {} }], index) => {
    const script = join(dir, `mcp-${index}.sh`);
    const words = [...Object.entries(own).map(([key, value]) => `${key}=${value}`), command, ...args];
    await writeFile(script, `exec env ${words.map(expandingWord).join(' ')}\n`);
    const start = { command: '/bin/sh', args: [script], env_vars: Object.keys(env) };
    return [name, { ...start, enabled: true, required: true, default_tools_approval_mode: 'approve' }] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** A word for the shell, in which only `${NAME}` and `${NAME:-default}` are live, as they are in a profile for `claude`. */
const expandingWord = (word: string) =>
  word
    .split(/(\$\{[A-Za-z_]\w*(?::-[^}$`"'\\]*)?\})/)
    .map((part, index) => (index % 2 === 1 ? `"${part}"` : shellWord(part)))
    .join('');

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(',')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}=${toml(each)}`);
  return `{${pairs.join(',')}}`;
}
