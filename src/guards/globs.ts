import picomatch from 'picomatch';

/**
 * Matches project-relative paths against a list of files, folders and globs, as users and planners write them.
 * An entry that starts with `!` excludes, wherever it stands in the list.
 */
export function matcherFor(patterns: string[]): (relativePath: string) => boolean {
  const included = patterns.filter((pattern) => !pattern.startsWith('!')).map(entryMatcher);
  const excluded = patterns.filter((pattern) => pattern.startsWith('!')).map((each) => entryMatcher(each.slice(1)));
  return (path) => included.some((matches) => matches(path)) && !excluded.some((matches) => matches(path));
}

function entryMatcher(pattern: string): (path: string) => boolean {
  if (pattern === '') return () => false;
  const entry = pattern.replace(/^(\.?\/)+/, '').replace(/\/+$/, '');
  if (entry === '' || entry === '.') return () => true;

  const atAnyDepth = !pattern.replace(/\/+$/, '').includes('/') && /[*?]/.test(entry);
  // Parentheses are route groups, as in `app/(shop)/*.tsx`, where picomatch would see a regular expression's.
  const escaped = entry.replace(/(?<![?*+@!\\])\(([^()|]*)\)/g, '\\($1\\)');
  const glob = atAnyDepth ? `**/${escaped}` : escaped;
  const matchesGlob = picomatch([glob, `${glob}/**/*`], { dot: true, nonegate: true, posix: true });
  return (path) => path === entry || path.startsWith(`${entry}/`) || matchesGlob(path);
}
