import { join } from 'node:path';
import { ALLOWED_PATHS, DENIED_PATHS } from '../../guards/paths.ts';
import { HOOK_URL } from '../../program/guards.ts';
import { isFile, readText } from '../../store/read-text.ts';
import { EDITING_TOOLS } from '../tools.ts';
import { HOOK_TIMEOUT_SECONDS, ownFiles, type Dispatch } from './runtime.ts';

/** These come on top of the user's and the project's own settings, whose hooks run beside ours. */
export function claudeSettings(dispatch: Dispatch) {
  const { afterEdit, beforeFinish } = dispatch.context.guards;
  const hooks = [{ type: 'http', url: HOOK_URL, timeout: HOOK_TIMEOUT_SECONDS, onFailure: 'block' }];
  return {
    permissions: { allow: allowRules(dispatch), deny: denyRules(dispatch) },
    disableAllHooks: false,
    // These lists add up. One of ours alone would bar the project's own HTTP hooks.
    allowedHttpHookUrls: limitsHookUrls(dispatch) ? [HOOK_URL] : undefined,
    hooks: {
      UserPromptSubmit: [{ hooks }],
      PreToolUse: [{ hooks }],
      PostToolUse: afterEdit.length > 0 ? [{ matcher: EDITING_TOOLS.join('|'), hooks }] : undefined,
      Stop: beforeFinish.length > 0 ? [{ hooks }] : undefined,
    },
  };
}

/** The hook sees only where a search starts. These keep the denied files out of what it finds. */
function denyRules({ context: { guards } }: Dispatch) {
  const rule = (pattern: string) => pattern.replace(/^\/(?!\/)/, './');
  return [
    ...[...DENIED_PATHS, ...guards.denyPaths].map((pattern) => `Read(${rule(pattern)})`),
    ...[...ALLOWED_PATHS, ...guards.allowPaths].map((pattern) => `Read(!${rule(pattern)})`),
  ];
}

function limitsHookUrls({ cwd, env, context }: Dispatch) {
  const userDir = context.claudeConfigDir ?? env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? '/', '.claude');
  const files = [
    join(userDir, 'settings.json'),
    join(cwd, '.claude/settings.json'),
    join(cwd, '.claude/settings.local.json'),
  ];
  return files.some((file) => isFile(file) && readText(file).includes('"allowedHttpHookUrls"'));
}

/** File tools stay inside the workspace, but for the step's own files. A bare `Edit` or `Read` would allow any path. */
function allowRules(dispatch: Dispatch): string[] {
  const { spec, readable } = dispatch;
  const literal = (path: string) => `/${path.replace(/[\\*?[\]()]/g, '\\$&')}`;
  const tools = spec.tools.flatMap((rule) => {
    if (EDITING_TOOLS.includes(rule)) return ['Edit(./**)'];
    return ['Read', 'Glob', 'Grep'].includes(rule) ? [] : [rule];
  });
  const own = ownFiles(dispatch);
  return [
    ...tools,
    ...Object.keys(spec.mcpServers ?? {}).map((server) => `mcp__${server}`),
    ...own.flatMap((path) => [`Edit(${literal(path)})`, `Edit(${literal(path)}/**)`]),
    ...[...readable, ...own].flatMap((path) => [`Read(${literal(path)})`, `Read(${literal(path)}/**)`]),
  ];
}
