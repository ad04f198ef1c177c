import { GatewalkError } from '../../program/errors.ts';
import { own } from '../../program/own.ts';
import type { RuntimeName } from '../../program/specs.ts';
import { parseLine } from '../../store/line-reader.ts';
import { suggest } from '../../templates/suggest.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import type { AgentCli, Runtime } from './runtime.ts';
import { scripted } from './scripted.ts';

/** The runtimes that a stage may name. The first is the default. */
const clis: Record<RuntimeName, AgentCli> = { claude, codex };

export const CLI_NAMES = Object.keys(clis) as [RuntimeName, ...RuntimeName[]];
export const [DEFAULT_RUNTIME] = CLI_NAMES;

export const notARuntime = (name: string) => `"${name}" is not a runtime.${suggest(name, CLI_NAMES)}`;

export function cliNamed(name: RuntimeName): AgentCli {
  const cli = own(clis, name);
  if (!cli) throw new GatewalkError(notARuntime(name));
  return cli;
}

export const runtimeNamed = (name: RuntimeName): Runtime => (name === 'scripted' ? scripted : cliNamed(name));

/** Turns a line of an agent's log into what it shows. A step that is not an agent's has no runtime, and gets nothing. */
export function narratorOf(name: RuntimeName | undefined) {
  const runtime = name === undefined ? undefined : runtimeNamed(name);
  return runtime && ((line: string) => runtime.narrate(parseLine(line)).flatMap((text) => text.split('\n')));
}
