export const DEFAULT_TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep', 'WebFetch', 'WebSearch'];
export const EDITING_TOOLS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];
export const KNOWN_TOOLS = [...new Set([...DEFAULT_TOOLS, ...EDITING_TOOLS, 'Agent', 'Task', 'Skill', 'TodoWrite'])];

/** The tool that a rule such as `Bash(git log:*)` is about. */
export const toolName = (rule: string) => rule.replace(/\(.*$/s, '');

export const canEdit = (tools: string[]) => tools.some((rule) => EDITING_TOOLS.includes(toolName(rule)));
