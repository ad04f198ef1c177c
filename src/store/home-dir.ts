import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const homeDir = () => resolve(process.env.GATEWALK_HOME || join(homedir(), '.gatewalk'));
