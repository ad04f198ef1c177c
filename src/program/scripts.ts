/** The program that runs a script, with its flags. */
export function interpreterOf(script: string): string[] {
  const [command = '/bin/sh', ...flags] = /^#!\s*(\S.*)/.exec(script)?.[1]?.trim().split(/\s+/) ?? [];
  const isShell = [command, ...flags].some((word) => /(?:^|\/)(?:ba|da|z)?sh$/.test(word));
  // Otherwise only the last line of a script would decide, and an earlier check could fail unseen.
  return [command, ...flags, ...(isShell && script.trim().includes('\n') ? ['-e'] : [])];
}

export const shellWord = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** One command of sh that runs a whole script as a step would. */
export function asCommand(script: string) {
  const run = interpreterOf(script).map(shellWord).join(' ');
  return `(file=$(mktemp) && trap 'rm -f "$file"' EXIT && printf %s ${shellWord(script)} >"$file" && ${run} "$file")`;
}

/** A script that runs every check, also after one has failed, so that one round can put them all right. */
export function allOf(checks: Record<string, string>): string | undefined {
  const entries = Object.entries(checks);
  if (entries.length < 2) return entries[0]?.[1];
  const lines = entries.flatMap(([name, script]) => {
    const title = shellWord(`${name} (${script.trim().split('\n')[0]})`);
    return [`printf '== %s\\n' ${title}`, `${asCommand(script)} || failed="$failed, "${title}`];
  });
  const end = `[ -z "$failed" ] || { printf '== Failed: %s\\n' "\${failed#, }"; exit 1; }`;
  return [`# ${Object.keys(checks).join(', ')}`, 'failed=', ...lines, end].join('\n');
}
