import { spawnSync } from 'node:child_process';
import type { Place } from './sources.ts';

/** Here-documents, quotations, escapes and comments. */
const NOT_CODE = /<<-? *['"]?(\w+)[^]*?^\t*\1$|'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|(?<=^|[ \t])#.*/gm;

/** Finds what would keep a script from running, or let it pass when it should not. */
export function checkScript(script: string, at: Place) {
  if (!/^(?!#!)|^#!.*[/ ](?:ba|da|z)?sh\b/.test(script)) return;
  const code = script.replace(NOT_CODE, (text) => '_'.repeat(text.length));
  const refuse = (pattern: RegExp, message: string) => {
    const [found] = pattern.exec(code) ?? [];
    if (found) at.error(message, found);
  };
  refuse(/[\w-]{0,20}[\u00A0\u2007\u202F]/, 'To a shell, this no-break space is part of a word. Make it a plain one.');
  if (!script.includes('pipefail'))
    refuse(
      /(?<!\||\b(?:echo|printf|seq|cat)\b[^\n;&|]{0,2000})\| *tee\b/,
      'A failure before tee would pass. Start the script with #!/bin/bash, and then the line: set -o pipefail',
    );
  if (script.startsWith('#!')) return;
  refuse(
    /(?<=^|[\s;&|(])\[\[(?= )/m,
    'Plain sh has no [[, and would take it for a test that failed. Use [, or start the script with #!/bin/bash.',
  );
  // Only these can make a syntax error, and starting a shell for each of many plain commands adds up.
  if (!/["'`(){};&|<>\\!]|\b(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|in)\b/.test(script)) return;
  const { status, stderr } = spawnSync('/bin/sh', ['-n'], { input: script, encoding: 'utf8', env: {} });
  if (status) at.error(`This is not valid sh: ${stderr.trim().replace(/^\S*sh: (?:line )?/, 'line ')}`);
}
