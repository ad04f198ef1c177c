import { join, parse } from 'node:path';
import { parseDocument, visit, type Document } from 'yaml';
import { libraryPath } from '../../store/package.ts';
import { readText } from '../../store/read-text.ts';
import { pipelinesIn } from '../request.ts';
import { filesUnder, holds, type Writer } from './changes.ts';

export const EXAMPLE = 'example';
/** The example's stage that runs the project's checks. */
const CHECK_STAGE = 'check';

/** Takes the stage out of the pipeline, or out of the test's paths, with the case that is about it. */
function dropCheck(document: Document) {
  visit(document, {
    Map: (_, node) =>
      node.get('name') === CHECK_STAGE || (node.has('expect') && node.hasIn(['stages', CHECK_STAGE]))
        ? visit.REMOVE
        : undefined,
    Scalar: (key, node) => (typeof key === 'number' && node.value === CHECK_STAGE ? visit.REMOVE : undefined),
  });
}

function fitted(name: string, hasChecks: boolean) {
  const text = readText(libraryPath('init', name));
  if (hasChecks || !name.endsWith('.yaml')) return text;
  const document = parseDocument(text);
  dropCheck(document);
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).replace(/\[ (.*) \]/g, '[$1]');
}

/** Its agents have names of their own, so that they take the place of no other. Gives whether the project has this example. */
export function writeExample(writer: Writer, hasChecks: boolean): boolean {
  const theirs = pipelinesIn(join(writer.dir, 'pipelines')).find((file) => parse(file).name === EXAMPLE);
  if (theirs && !holds(theirs, fitted(`${EXAMPLE}.yaml`, hasChecks))) {
    writer.record(theirs, 'kept', 'Yours is different, so its agents and test were left out too.');
    return false;
  }
  const names = filesUnder(libraryPath('init'));
  return names
    .map((name) => writer.create(join('pipelines', name), fitted(name, hasChecks)))
    .every((action) => action !== 'failed');
}
