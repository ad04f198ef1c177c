import { elapsed } from '../../program/measures.ts';
import { text } from 'node:stream/consumers';
import { verify as runChecks, type Verification, type VerifyOptions } from '../../runs/verify.ts';
import { marked } from '../format-run.ts';
import type { Reporting } from '../options.ts';
import { inert, printJson, stderr, stdout } from '../terminal.ts';

const SHOWN_OUTPUT = 8000;
/** Claude Code then does not stop, and shows standard error to the model. */
const BLOCK = 2;

export async function verify(names: string[], options: Reporting & VerifyOptions & { hook?: boolean }) {
  const { hook, json } = options;
  // The hook has already sent the model back once in this turn. Doing so again could go on for ever.
  if (hook && !process.stdin.isTTY && /"stop_hook_active"\s*:\s*true/.test(await text(process.stdin))) return 0;
  const out = hook ? stderr : stdout;
  const projectDir = options.projectDir ?? (hook ? process.env.CLAUDE_PROJECT_DIR : undefined);
  const results: Verification[] = [];
  for await (const result of runChecks(names, { ...options, projectDir })) {
    const { name, passed, durationMs, covers, output, advice } = result;
    results.push(result);
    if (json || (hook && passed)) continue;
    out.line(
      `${marked(out, passed ? 'passed' : 'failed')} ${inert(name)}  ${out.paint('dim', [elapsed(durationMs), covers].filter(Boolean).join(', '))}`,
    );
    if (!passed) out.line(inert(output.slice(-SHOWN_OUTPUT)).replace(/^/gm, '    '));
    if (advice && !hook) out.line(`    ${inert(advice)}`);
  }
  const passed = results.every((result) => result.passed);
  if (json) printJson({ passed, checks: results });
  return passed ? 0 : hook ? BLOCK : 1;
}
