// Claude Code's `availableModels`. Asked for a model outside that list, `claude` does not fail: it uses another.
import { join } from 'node:path';
import { isRecord } from '../program/own.ts';
import { parseLine } from '../store/line-reader.ts';
import { isFile, readText } from '../store/read-text.ts';
import { filesUnder } from './init/changes.ts';

export const MANAGED_DIR =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

const FAMILIES = ['opus', 'sonnet', 'haiku', 'fable'];
/** Claude Code chooses the model for these. */
const UNPINNED = ['default', 'best', 'opusplan', 'inherit'];

export interface Offer {
  models: string[];
  files: string[];
}

function offerIn(candidates: string[]): Offer | undefined {
  const lists = candidates.filter(isFile).flatMap((file) => {
    const settings = parseLine(readText(file));
    const listed: unknown = isRecord(settings) && settings.availableModels;
    return Array.isArray(listed) ? { file, models: listed.filter((each) => typeof each === 'string') } : [];
  });
  if (lists.length === 0) return undefined;
  return { models: [...new Set(lists.flatMap(({ models }) => models))], files: lists.map(({ file }) => file) };
}

/** A managed list stands alone. Without one, the user's, the project's and the local lists add up. With none, all are offered. */
export function readOffer(dirs: { managed: string; user: string; project: string }): Offer | undefined {
  const dropIns = join(dirs.managed, 'managed-settings.d');
  const parts = filesUnder(dropIns).filter((name) => /^[^./][^/]*\.json$/.test(name));
  return (
    offerIn([join(dirs.managed, 'managed-settings.json'), ...parts.map((name) => join(dropIns, name))]) ??
    offerIn([
      ...new Set([
        join(dirs.user, 'settings.json'),
        ...['settings.json', 'settings.local.json'].map((name) => join(dirs.project, '.claude', name)),
      ]),
    ])
  );
}

const plain = (model: string) =>
  model
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, '');

export function isOffered(model: string, offered: string[]): boolean {
  const [wanted, entries] = [plain(model), offered.map(plain)];
  if (UNPINNED.includes(wanted)) return true;
  // A family's alias becomes the newest of its versions that is offered.
  if (FAMILIES.includes(wanted)) return entries.some((entry) => entry.includes(wanted));
  return entries.some((entry) =>
    FAMILIES.includes(entry)
      ? // Naming one version of a family takes back the offer of them all.
        wanted.includes(entry) &&
        !entries.some((other) => other !== entry && other.includes(entry) && !UNPINNED.includes(other))
      : [entry, `claude-${entry}`].some((start) => wanted === start || wanted.startsWith(`${start}-`)),
  );
}
