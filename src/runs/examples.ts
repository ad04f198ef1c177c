import { basename, dirname, join, parse, relative, sep } from 'node:path';
import { findAgent, splitFrontMatter } from '../agents/agent-file.ts';
import { overlayTag } from '../agents/overlay.ts';
import { agentFolders } from '../pipeline/agent-folders.ts';
import { compile } from '../pipeline/compile.ts';
import { UsageError } from '../program/errors.ts';
import { orNothing } from '../program/or-nothing.ts';
import { isRecord } from '../program/own.ts';
import { InvalidPipelineError } from '../program/problem.ts';
import { libraryPath } from '../store/package.ts';
import { readText } from '../store/read-text.ts';
import { suggest } from '../templates/suggest.ts';
import { valueOf } from './init/add-entry.ts';
import { filesUnder, holds, isTaken, writerFor, type Change, type Target, type Writer } from './init/changes.ts';
import { openConfig } from './init/config.ts';
import { memoryStore, NO_RUN } from './inspect.ts';
import { isTestFile, pipelinesIn } from './request.ts';

/**
 * Where each of the library's folders goes. Every pipeline looks in these, at any depth. `agents` comes after `.claude/agents`,
 * so that overlays there still apply, and Claude Code does not take the copies for subagents of its own.
 */
const PLACES = { pipelines: 'pipelines', agents: 'agents', schemas: '.claude/schemas' };
type Folder = keyof typeof PLACES;

interface LibraryFile {
  folder: Folder;
  /** From that folder. */
  name: string;
  path: string;
}

export interface Listing {
  pipelines: { name: string; description: string }[];
  agents: { name: string; description: string; operations: string[] }[];
}

const libraryFiles = () =>
  (Object.keys(PLACES) as Folder[]).flatMap((folder) =>
    filesUnder(libraryPath(folder)).map((name): LibraryFile => ({ folder, name, path: libraryPath(folder, name) })),
  );

/** The agent that a file is part of. A block counts as one, as it is looked for in the same way. */
const agentOf = ({ folder, name }: LibraryFile) =>
  folder === 'agents' ? name.split(sep)[0]?.replace(/\.md$/, '') : undefined;

function describe(yaml: string) {
  const value = valueOf(yaml);
  return isRecord(value) && typeof value.description === 'string' ? value.description.trim() : '';
}

export function listLibrary(): Listing {
  const agentFiles = libraryFiles().filter(({ folder, name }) => folder === 'agents' && !name.endsWith('.block.md'));
  const isMain = ({ name }: LibraryFile) => dirname(name) === '.' || basename(name) === 'agent.md';
  return {
    pipelines: pipelinesIn(libraryPath('pipelines')).map((file) => ({
      name: parse(file).name,
      description: describe(readText(file)),
    })),
    agents: agentFiles.filter(isMain).map((file) => ({
      name: agentOf(file) ?? '',
      description: describe(splitFrontMatter(readText(file.path)).matter),
      operations: agentFiles
        .filter((each) => agentOf(each) === agentOf(file) && !isMain(each))
        .map(({ name }) => parse(name).name),
    })),
  };
}

/** It is compiled for the demo's project, so that the answer does not depend on the user's checks and agents. */
function sourcesOf(file: string): string[] {
  const projectDir = libraryPath('demo', 'project');
  const { compiled, problems } = compile({
    file,
    projectDir,
    variables: {},
    ownArtifactDir: join(projectDir, NO_RUN),
    unbound: true,
  });
  if (!compiled) throw new InvalidPipelineError(problems);
  return Object.keys(memoryStore(compiled).get<Record<string, string>>(compiled.program.sources));
}

/** The pipeline file that a test is of. */
const subjectOf = ({ path }: LibraryFile) => path.replace(/\.test(?=\.ya?ml$)/, '');

function filesFor(names: string[]): LibraryFile[] {
  const all = libraryFiles();
  if (names.length === 0) return all;
  const { pipelines, agents } = listLibrary();
  const known = [...pipelines, ...agents].map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(
      `The library has no pipeline or agent "${unknown}".${suggest(unknown, known)} To see them: gatewalk examples --list`,
    );
  const isPipeline = (name: string) => pipelines.some((each) => each.name === name);
  const read = new Set(names.filter(isPipeline).flatMap((name) => sourcesOf(libraryPath('pipelines', `${name}.yaml`))));
  // An agent comes with all its operations, since the library's are not looked at once it has been copied.
  const wanted = new Set([
    ...names.filter((name) => !isPipeline(name)),
    ...all.filter(({ path }) => read.has(path)).flatMap((file) => agentOf(file) ?? []),
  ]);
  return all.filter((file) => read.has(subjectOf(file)) || wanted.has(agentOf(file) ?? ''));
}

/** A file of the user's that the copy would take the place of, or be hidden by, or be at odds with. */
function rivalOf(file: LibraryFile, copy: string, { dir }: Writer, folders: string[]): string | undefined {
  const agent = agentOf(file);
  if (agent !== undefined) {
    const [first = '', ours = '', ...later] = folders;
    const isOverlay = (path: string) => orNothing(() => overlayTag(splitFrontMatter(readText(path)).body));
    const main = dirname(file.name) === '.' ? copy : join(ours, agent, 'agent.md');
    const found = (within: string[]) => findAgent(agent, undefined, within, dir);
    return [...found([first]).filter((path) => !isOverlay(path)), ...found([ours, ...later])].find(
      (path) => path !== main && !path.startsWith(libraryPath()),
    );
  }
  if (file.folder !== 'pipelines') return undefined;
  const subject = subjectOf(file);
  const theirs = pipelinesIn(dirname(copy)).find((path) => parse(path).name === parse(subject).name);
  if (!theirs || theirs === copy) return undefined;
  return isTestFile(file.name) && holds(theirs, readText(subject)) ? undefined : theirs;
}

/** Copies the named pipelines and agents, with all that they need, or else the whole library. It replaces nothing. */
export function copyExamples(
  names: string[],
  target: Target,
): { projectDir: string; dryRun: boolean; files: Change[] } {
  const writer = writerFor(target);
  const folders = agentFolders(writer.dir, openConfig(writer.dir).config);
  for (const file of filesFor(names)) {
    const copy = join(writer.dir, PLACES[file.folder], file.name);
    const rival = isTaken(copy) ? undefined : rivalOf(file, copy, writer, folders);
    if (!rival) writer.create(copy, readText(file.path));
    else {
      const shown = rival.startsWith(writer.dir + sep) ? relative(writer.dir, rival) : rival;
      writer.record(copy, 'skipped', `You have ${shown}.`);
    }
  }
  return { projectDir: writer.dir, dryRun: target.dryRun ?? false, files: writer.changes };
}
