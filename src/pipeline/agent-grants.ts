import { toolList } from '../agents/agent-file.ts';
import { canEdit, DEFAULT_TOOLS, EDITING_TOOLS, toolName } from '../agents/tools.ts';
import { checkTools, type Agent } from './agent-files.ts';
import type { Compilation } from './compilation.ts';
import type { At } from './yaml-file.ts';

interface Granting {
  allowed_tools?: string[];
  skills?: string[];
  subagents?: string[];
  read_only?: boolean;
}

/** The tools, skills and subagents that a stage gives the agent of that name. */
export function grantsOf(stage: Granting, name: string, file: Agent | undefined, at: At, { dialect }: Compilation) {
  const listed = toolList(stage.allowed_tools);
  const ruled = dialect?.toolsOf(name, file?.tools);
  const ofFile = (ruled ?? file?.tools ?? DEFAULT_TOOLS).filter(
    (rule) => !file?.disallowedTools.includes(toolName(rule)),
  );
  const granted = listed ? checkTools(listed, at.in('allowed_tools')) : ofFile;
  const readOnly = stage.read_only ?? !canEdit(granted);
  const skills = namedIn(granted, ['Skill'], stage.skills ?? (ruled ? undefined : file?.skills));
  const subagents = namedIn(granted, ['Agent', 'Task'], stage.subagents);
  const others = granted.filter(
    (rule) => !['Skill', 'Agent', 'Task', ...(readOnly ? EDITING_TOOLS : [])].includes(toolName(rule)),
  );
  const tools = [...others, ...(skills?.length === 0 ? [] : ['Skill']), ...(subagents?.length === 0 ? [] : ['Agent'])];
  return { readOnly, tools, skills, subagents };
}

/** The names granted by a list, or by rules such as `Agent(a, b)`. The bare tool with no list grants any. */
function namedIn(rules: string[], tools: string[], listed: string[] | undefined): string[] | undefined {
  if (!listed && rules.some((rule) => tools.includes(rule))) return undefined;
  const inRules = rules
    .filter((rule) => tools.includes(toolName(rule)))
    .flatMap((rule) => toolList(/\((.*)\)/.exec(rule)?.[1]) ?? []);
  return [...inRules, ...(listed ?? [])];
}
