import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { ROOT } from '../support/tools.js';

const FOLDER = join(ROOT, 'test/histories');
const SUFFIX = '.json.gz';
const files = () => readdirSync(FOLDER).filter((name) => name.endsWith(SUFFIX));

/** Each is `{ name, workflowId, kinds, history }`: the kinds of step that it holds, and Temporal's own JSON. */
export const readSaved = () =>
  files().map((file) => ({
    name: file.slice(0, -SUFFIX.length),
    ...JSON.parse(gunzipSync(readFileSync(join(FOLDER, file)))),
  }));

export function replaceSaved(all) {
  for (const file of files()) rmSync(join(FOLDER, file));
  for (const { name, ...saved } of all)
    writeFileSync(join(FOLDER, name + SUFFIX), gzipSync(JSON.stringify(saved), { level: 9 }));
}
