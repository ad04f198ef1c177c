import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { build as plist } from 'plist';
import { GatewalkError, messageOf } from '../program/errors.ts';
import type { Environment } from '../store/environments.ts';
import type { Home } from '../store/home.ts';
import { builtFile } from '../store/package.ts';

interface Job {
  name: string;
  command: string[];
  env: Record<string, string>;
}

/** In a unit, `%` starts a specifier. In its command, `$` starts a variable. */
const quoted = (word: string) => JSON.stringify(word).replaceAll('%', '%%');

const systemd = ({ name, command, env }: Job, { XDG_CONFIG_HOME }: Environment) => ({
  file: join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd/user', `${name}.service`),
  enable: ['systemctl', '--user', 'enable', `${name}.service`],
  disable: ['systemctl', '--user', 'disable', `${name}.service`],
  text: [
    '[Unit]',
    "Description=Gatewalk's engine",
    '[Service]',
    'Type=oneshot',
    'RemainAfterExit=yes',
    'KillMode=process',
    ...Object.entries(env).map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`),
    `ExecStart=${command.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}`,
    '[Install]',
    'WantedBy=default.target\n',
  ].join('\n'),
});

/** launchd loads this folder at each login. */
const launchd = ({ name, command, env }: Job) => ({
  file: join(homedir(), 'Library/LaunchAgents', `${name}.plist`),
  enable: [],
  disable: [],
  text: plist({
    Label: name,
    ProgramArguments: command,
    EnvironmentVariables: env,
    RunAtLoad: true,
    AbandonProcessGroup: true,
  }),
});

/** It runs `gatewalk engine start` and ends. The engine then supervises itself, and stops when idle. */
export function loginService(home: Home, env: Environment, platform: string = process.platform) {
  const kept = ['PATH', 'GATEWALK_PORT', 'GATEWALK_IDLE'].flatMap((key) =>
    env[key] ? [[key, env[key]] as const] : [],
  );
  const job = {
    name: home.queue,
    command: [process.execPath, builtFile('gatewalk.cjs'), 'engine', 'start'],
    env: { ...Object.fromEntries(kept), GATEWALK_HOME: home.dir },
  };
  return platform === 'darwin' ? launchd(job) : systemd(job, env);
}

const tell = async ([command, ...args]: string[]) => command && promisify(execFile)(command, args);

/** Gives the file that it wrote. */
export async function installService(home: Home, env: Environment) {
  const { file, text, enable } = loginService(home, env);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
  try {
    await tell(enable);
  } catch (cause) {
    await rm(file);
    const advice = 'Without systemd, have your login run: gatewalk engine start';
    throw new GatewalkError(`The service was not installed: ${messageOf(cause).trim()}\n${advice}`, { cause });
  }
  return file;
}

/** Says whether there was one. */
export async function uninstallService(home: Home, env: Environment) {
  const { file, disable } = loginService(home, env);
  if (!existsSync(file)) return false;
  await tell(disable);
  await rm(file);
  return true;
}
