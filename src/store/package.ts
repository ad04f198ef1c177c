import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const root = dirname(require.resolve('gatewalk/package.json'));

export const VERSION = (require('gatewalk/package.json') as { version: string }).version;

/** A file that the build makes. */
export const builtFile = (name: string) => join(root, 'dist', name);
export const libraryPath = (...parts: string[]) => join(root, 'library', ...parts);
