import { spawnSync } from 'node:child_process';
import type { Place } from './sources.ts';

/** Finds what would keep a script from running, or let it pass when it should not. */
export function checkScript(script: string, at: Place) {
  if (script.startsWith('#!')) return;
  const [bashism] = /(?<=^|[\s;&|(])\[\[(?= )/m.exec(script) ?? [];
  if (bashism)
    at.error(
      'Plain sh has no [[, and would take it for a test that failed. Use [, or start the script with #!/bin/bash.',
      bashism,
    );
  const [pipe] = /(?<!\|)\| *tee\b/.exec(script) ?? [];
  if (pipe && !script.includes('pipefail'))
    at.warn('A pipe gives the exit code of its last command, so a failure before tee would pass.', pipe);
  // Only these can make a syntax error, and starting a shell for each of many plain commands adds up.
  if (!/["'`(){};&|<>\\!]|\b(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|in)\b/.test(script)) return;
  const { status, stderr } = spawnSync('/bin/sh', ['-n'], { input: script, encoding: 'utf8', env: {} });
  if (status) at.error(`This is not valid sh: ${stderr.trim().replace(/^\S*sh: (?:line )?/, 'line ')}`);
}
