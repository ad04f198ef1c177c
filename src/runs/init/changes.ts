import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, UsageError } from '../../program/errors.ts';
import { orNothing } from '../../program/or-nothing.ts';
import { isFile, readText } from '../../store/read-text.ts';

/** What became of one file, or would in a dry run. */
export interface Change {
  /** From the project's folder. */
  file: string;
  action: 'created' | 'updated' | 'unchanged' | 'kept' | 'skipped' | 'failed';
  note?: string;
}

export interface Target {
  projectDir?: string;
  dryRun?: boolean;
}

const BOM = '\uFEFF';

/** The files in a folder, at any depth, from that folder. */
export function filesUnder(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names.filter((name) => isFile(join(folder, name))).toSorted();
}

/** Line ends aside, as git may have changed those. */
export const holds = (path: string, text: string) => orNothing(() => readText(path))?.replaceAll('\r\n', '\n') === text;

/** A broken link counts: writing through it would make a file somewhere else. */
export const isTaken = (path: string) => orNothing(() => lstatSync(path)) !== undefined;

export type Writer = ReturnType<typeof writerFor>;

/** Adds to a project. A file that cannot be written is reported, and does not stop the others. */
export function writerFor({ projectDir = '.', dryRun }: Target) {
  if (!statSync(projectDir, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`There is no folder ${resolve(projectDir)}`);
  const dir = realpathSync(projectDir);
  const changes: Change[] = [];

  function record(file: string, action: Change['action'], note?: string) {
    changes.push({ file: relative(dir, resolve(dir, file)), action, ...(note && { note }) });
    return action;
  }

  function write(file: string, action: Change['action'], note: string | undefined, work: (path: string) => void) {
    try {
      if (!dryRun) work(resolve(dir, file));
      return record(file, action, note);
    } catch (error) {
      return record(file, 'failed', `It cannot be written (${messageOf(error)}).`);
    }
  }

  function create(file: string, text: string) {
    if (holds(resolve(dir, file), text)) return record(file, 'unchanged');
    if (isTaken(resolve(dir, file))) return record(file, 'kept', 'Yours is different.');
    return write(file, 'created', undefined, (path) => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { flag: 'wx' });
    });
  }

  /** `edit` gives nothing if there is nothing to add. If it throws, the file is left alone, and `byHand` is the advice. */
  function update(file: string, edit: (text: string) => { text: string; note: string } | undefined, byHand: string) {
    let edited;
    try {
      edited = edit(readText(resolve(dir, file)));
    } catch (error) {
      return record(file, 'failed', `It was left alone, as it ${messageOf(error)}. ${byHand}`);
    }
    if (!edited) return record(file, 'unchanged');
    const { text, note } = edited;
    return write(file, 'updated', note, (path) => {
      // Replacing the file would succeed even if it were read-only.
      accessSync(path, constants.W_OK);
      writeFileAtomic.sync(path, (readFileSync(path, 'utf8').startsWith(BOM) ? BOM : '') + text);
    });
  }

  return { dir, changes, record, create, update };
}
