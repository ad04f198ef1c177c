import type { RuntimeName } from '../../program/specs.ts';
import { claude } from './claude.ts';
import type { Runtime } from './runtime.ts';
import { scripted } from './scripted.ts';

export const runtimes: Record<RuntimeName, Runtime> = { claude, scripted };
