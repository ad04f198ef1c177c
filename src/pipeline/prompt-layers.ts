import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { splitFrontMatter } from '../agents/agent-file.ts';
import { applyOverlay, overlayTag, strayTag } from '../agents/overlay.ts';
import { orNothing } from '../program/or-nothing.ts';
import type { RoleSource } from '../program/specs.ts';
import { isFile, readText } from '../store/read-text.ts';
import { nearest } from '../templates/suggest.ts';
import { namesInFolder } from './agent-folders.ts';
import type { Compilation } from './compilation.ts';
import type { Place } from './sources.ts';

/** One file of a prompt. */
export interface Layer {
  file: string;
  matter: string;
  body: string;
  at: Place;
}

/** The text that layers come to, with the files that it came from. */
export interface Prompt {
  text: string;
  at: Place;
  sources: RoleSource[];
}

/** The first of the files, and those that it is laid over. In a worca flow, a file with no tag is an overlay too. */
export function readLayers(
  files: string[],
  namedAt: Place,
  { sources, dialect }: Compilation,
  split: typeof splitFrontMatter,
): Layer[] | undefined {
  const layers: Layer[] = [];
  for (const file of files) {
    const text = sources.read(file, namedAt);
    if (text === undefined) return undefined;
    const layer = { file, ...split(text), at: sources.wholeFile(file) };
    layers.push(layer);
    const stray = layers.length < files.length && strayTag(layer.body);
    if (stray)
      layer.at.error(
        'To extend the file beneath this one, start with <!-- append -->. To replace it, remove this line.',
        stray,
      );
    if (!dialect && !overlayTag(layer.body)) break;
  }
  const lowest = layers.at(-1);
  if (lowest && overlayTag(lowest.body) === 'append') {
    lowest.at.error(
      'There is nothing for this to extend: no later agent folder has a file of its name. Rename it, or remove this tag.',
      lowest.body.split('\n')[0],
    );
  }
  return layers;
}

/** An overlay under a misspelt name would be passed over without a word. */
export function checkNearMisses(name: string, { agentFolders, sources }: Compilation) {
  for (const folder of agentFolders) {
    const entries = namesInFolder(folder);
    if (entries.includes(`${name}.md`) || entries.includes(name)) continue;
    for (const entry of entries.filter((each) => nearest(each.replace(/(?:\.(?:md|markdown|txt))+$/i, ''), [name]))) {
      const file = [join(folder, entry), join(folder, entry, 'agent.md')].find(isFile);
      const { body } = splitFrontMatter((file && orNothing(() => readText(file))) ?? '');
      const hasBase = agentFolders.some((other) => other !== folder && existsSync(join(other, entry)));
      if (!file || !overlayTag(body) || hasBase || sources.read(file) === undefined) continue;
      const meant = file.endsWith(entry) ? `${name}.md` : name;
      sources.wholeFile(file).error(`This overlay extends nothing. Rename ${entry} to ${meant}.`, body.split('\n')[0]);
    }
  }
}

export function promptOf(layers: Layer[]): Prompt {
  const text = layers.reduceRight<string | undefined>((beneath, { body, at }) => {
    if (beneath === undefined && !overlayTag(body)) return body;
    const overlaid = applyOverlay(beneath ?? '', body);
    for (const { message, near } of overlaid.warnings) at.warn(message, near);
    return overlaid.text;
  }, undefined);
  const sources = layers.toReversed().map(({ file, body }, index): RoleSource => {
    return { file, how: index === 0 ? 'base' : (overlayTag(body) ?? 'replace'), text: body };
  });
  return { text: text ?? '', at: placeAmong(layers, 'body'), sources };
}

/** Reports in the file that has the text in question. */
export function placeAmong(layers: Layer[], part: 'matter' | 'body'): Place {
  const holder = (near = '') => (layers.find((layer) => layer[part].includes(near)) ?? layers[0])?.at;
  return {
    error: (message, near) => holder(near)?.error(message, near),
    warn: (message, near) => holder(near)?.warn(message, near),
  };
}
