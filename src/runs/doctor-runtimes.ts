import { join } from 'node:path';
import { parseAgentFile } from '../agents/agent-file.ts';
import { CLI_NAMES, cliNamed, DEFAULT_RUNTIME } from '../agents/runtimes/index.ts';
import { agentFolders } from '../pipeline/agent-folders.ts';
import { readConfig, type Config } from '../pipeline/config.ts';
import { createSources } from '../pipeline/sources.ts';
import { orNothing } from '../program/or-nothing.ts';
import type { Environment } from '../store/environments.ts';
import { readText } from '../store/read-text.ts';
import type { Finding } from './doctor.ts';
import { filesUnder } from './init/changes.ts';
import { compileOnly } from './inspect.ts';
import { pipelinesIn } from './request.ts';

/** Named by the configuration, by the project's own pipelines, or by an agent file that a shipped pipeline may use. */
function runtimesAskedFor(projectDir: string, config: Config) {
  const inPipelines = pipelinesIn('pipelines').flatMap((pipeline) => {
    const { compiled } = compileOnly({ pipeline }, { unbound: true, imagined: true });
    return Object.keys(compiled?.context.needs.runtimes ?? {});
  });
  const inAgents = agentFolders(projectDir, config)
    .flatMap((folder) => filesUnder(folder).map((name) => join(folder, name)))
    .filter((file) => file.endsWith('.md'))
    .map((file) => orNothing(() => parseAgentFile(readText(file)).runtime));
  return new Set([config.runtime ?? DEFAULT_RUNTIME, ...inPipelines, ...inAgents]);
}

/** A runtime that the project does not ask for is not started at all. */
export async function examineRuntimes(env: Environment): Promise<Finding[]> {
  const config = readConfig(process.cwd(), createSources());
  const wanted = runtimesAskedFor(process.cwd(), config);
  const findings = CLI_NAMES.filter((name) => wanted.has(name)).map(async (name): Promise<Finding> => {
    const [status, message] = await cliNamed(name).examine(env, { permissionMode: config.permission_mode });
    return { name, status: status === 'missing' ? 'error' : status, message };
  });
  return Promise.all(findings);
}
