import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseAgentFile } from '../agents/agent-file.ts';
import { CLI_NAMES, cliNamed, DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import { agentFolders, inProject } from '../pipeline/agent-folders.ts';
import { orNothing } from '../program/or-nothing.ts';
import { isRecord, own } from '../program/own.ts';
import type { Environment } from '../store/environments.ts';
import { libraryPath } from '../store/package.ts';
import { readText } from '../store/read-text.ts';
import { valueOf } from './init/add-entry.ts';
import { filesUnder } from './init/changes.ts';
import { openConfig } from './init/config.ts';
import { isOffered, MANAGED_DIR, readOffer, type Offer } from './offered-models.ts';
import { isTestFile } from './request.ts';

export interface Pin {
  file: string;
  model: string;
  /** The name under `models` that stands for it. */
  alias?: string;
}

/** Keys whose own keys are the user's, so that a `model` among them is not one. */
const FREE_FORM = /^(?:variables|env|env_files|outputs|schema|items|verdicts|on|loops|x-.*)$/i;

function modelsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(modelsIn);
  return Object.entries(isRecord(value) ? value : {}).flatMap(([key, inner]) => {
    if (key.toLowerCase() === 'model' && typeof inner === 'string') return inner;
    return FREE_FORM.test(key) ? [] : modelsIn(inner);
  });
}

const isForAnother = (model: string) =>
  CLI_NAMES.some((name) => name !== DEFAULT_RUNTIME && cliNamed(name).takesModel(model, false));

/** A file that cannot be read is `check`'s to report. */
function pinsUnder(folder: string, fits: (name: string) => boolean, read: (text: string) => string[]): Pin[] {
  return filesUnder(folder)
    .filter(fits)
    .map((name) => join(folder, name))
    .flatMap((file) => [...new Set(orNothing(() => read(readText(file))))].map((model) => ({ file, model })));
}

/** The models that the project and the user ask for, and that Claude Code's settings do not offer. */
export function unofferedModels(
  projectDir: string,
  env: Environment,
  managed = MANAGED_DIR,
): { offer?: Offer; pins: Pin[] } {
  const { config, file: configFile = join(projectDir, 'gatewalk.yaml') } = openConfig(projectDir);
  const user = inProject(projectDir, config.claude_config_dir ?? env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude'));
  const offer = readOffer({ managed, user, project: projectDir });
  if (!offer) return { pins: [] };

  const pipelines = join(projectDir, 'pipelines');
  const folders = new Set([
    pipelines,
    ...agentFolders(projectDir, config).filter((each) => !each.startsWith(libraryPath())),
  ]);
  const written = [
    ...pinsUnder(
      pipelines,
      (name) => /\.ya?ml$/i.test(name) && !isTestFile(name),
      (text) => modelsIn(valueOf(text)),
    ),
    ...[...folders].flatMap((folder) =>
      pinsUnder(
        folder,
        (name) => name.endsWith('.md'),
        (text) => [parseAgentFile(text).model ?? []].flat(),
      ),
    ),
  ];
  const pins = [
    ...Object.entries(config.models).flatMap(([alias, each]) => {
      const model = typeof each === 'string' ? each : each[DEFAULT_RUNTIME];
      return model ? { file: configFile, model, alias } : [];
    }),
    ...written.filter(({ model }) => own(config.models, model) === undefined && !isForAnother(model)),
  ];
  return { offer, pins: pins.filter(({ model }) => !isOffered(model, offer.models)) };
}
