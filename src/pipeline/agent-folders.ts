import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { orNothing } from '../program/or-nothing.ts';
import { libraryPath } from '../store/package.ts';
import type { Config } from './config.ts';

export const inProject = (projectDir: string, path: string) => resolve(projectDir, path.replace(/^~(?=\/|$)/, homedir));

/** Where agents are looked for, after the folder beside the pipeline. */
export const agentFolders = (projectDir: string, config: Config) => [
  join(projectDir, '.claude/agents'),
  join(projectDir, 'agents'),
  ...config.agent_paths.map((path) => inProject(projectDir, path)),
  join(homedir(), '.claude/agents'),
  libraryPath('agents'),
];

/** A folder that is not there has nothing in it. */
export const namesInFolder = (folder: string) => orNothing(() => readdirSync(folder)) ?? [];
