/** Advice for the command line, and what it comes to for a caller of tools. The first that fits a phrase takes it. */
const REWORDINGS: [RegExp, string][] = [
  [/Use: gatewalk answer \w+ /g, 'Give "choice" as one of '],
  [/after the pipeline, as in: gatewalk run NAME "the task"/g, 'as "task".'],
  [/gatewalk run ([a-z][\w-]*)(?: "the task")?/g, 'gatewalk_start, with the pipeline "$1"'],
  [/\bgatewalk (runs|status|logs|diff|pause|resume|cancel)\b(?: [\da-f]{12}\b)?/g, 'gatewalk_$1'],
  [/--var (\S+)=VALUE/g, '"variables": {"$1": …}'],
  [/--var (?=\S)/g, 'variables.'],
  [/--plan FILE/g, `"variables": {"plan": the file's whole path}`],
  [/--workspace worktree/g, '"workspace": "worktree"'],
  [/--from ([\w.:-]*\w)(?=\.(?:\s|$))/g, '"from": "$1"'],
  [/--artifact-dir\b/g, '"artifact_dir"'],
  [/--budget\b(?!-)/g, '"budget_usd"'],
  [/--(gate|from|frozen|reload)(?=[\s.,:]|$)/g, '"$1"'],
];

/** A command that has no tool, such as `gatewalk land`, is left as it is. */
export const forTools = (message: string) =>
  REWORDINGS.reduce((text, [advice, reworded]) => text.replace(advice, reworded), message);
