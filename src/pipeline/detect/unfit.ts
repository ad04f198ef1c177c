/** The rest of one simple command. */
const ARGS = String.raw`[^\n;&|]{0,500}`;

const NEVER_ENDS = [
  /--watch(?:All)?(?![\w-]|[= ]false)/,
  /\b(?:nodemon|watchexec|chokidar|onchange|ptw|pytest-watch|entr|cypress open|(?:cargo|dotnet|vitest) (?:watch|dev))\b/,
  new RegExp(String.raw`\b(?:tsc|mocha|ava|vitest)\b${ARGS} (?:-w|--ui)\b`),
  new RegExp(String.raw`\bplaywright\b${ARGS} --ui\b`),
  new RegExp(String.raw`\bng test\b(?!${ARGS}--(?:no-watch|watch[= ]false))`),
  new RegExp(String.raw`\bkarma start\b(?!${ARGS}--single-run)`),
];

const REWRITES = [
  /--(?:fix|fix-only|write|apply|apply-unsafe|in-place|auto-?correct(?:-all)?|update-?snapshots?|snapshot-update)(?![\w-]|=false)/i,
  new RegExp(String.raw`\b(?:prettier|gofmt|gofumpt|goimports|shfmt)\b${ARGS} -w\b`),
  new RegExp(String.raw`\b(?:jest|vitest|ava)\b${ARGS} (?:-u|--update)\b`),
  new RegExp(String.raw`\brubocop\b${ARGS} -[aA]\b`),
  new RegExp(String.raw`\b(?:black|isort|ruff format|cargo fmt|dotnet format)\b(?!${ARGS}--(?:check|diff|verify))`),
  new RegExp(String.raw`\bvue-cli-service lint\b(?!${ARGS}--no-fix)`),
  /\b(?:go fmt|go mod tidy|dprint fmt|pre-commit run|lint-staged)\b/,
];

/** Containers, ports and hosts are shared with the user's own checkout. */
const REACHES_OUT = [/\b(?:sudo|docker|podman|kubectl|ssh|vagrant)\b/];

/** Whether a script may not be run unasked as a check. */
export const isUnfit = (script: string) =>
  [...NEVER_ENDS, ...REWRITES, ...REACHES_OUT].some((pattern) => pattern.test(script));

/** The text of a script or target, with that of all that it runs in turn. */
export function withCalled(name: string, read: (name: string) => { text: string; calls: string[] } | undefined) {
  const names = new Set([name]);
  const texts: string[] = [];
  for (const each of names) {
    const { text = '', calls = [] } = read(each) ?? {};
    texts.push(text);
    for (const called of calls) names.add(called);
  }
  return texts.join('\n');
}
