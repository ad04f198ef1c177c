import { nearest } from '../templates/suggest.ts';

const LEADING_TAG = /^\s*<!--\s*(append|replace)\s*-->/i;
const REPLACE_LINE = /^\s*<!--\s*replace\s*-->\s*$/i;
const GOVERNANCE = /<!--\s*governance\s*-->/i;
const HEADING = /^ {0,3}##[ \t]+(.*)/;
const OVERRIDE = /^ {0,3}#{1,6}[ \t]+override[ \t]*:(.*)/i;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})(.*)/;

interface Line {
  text: string;
  isCode: boolean;
}

/** The text before the first heading is a section with no title. */
interface Section {
  title?: string;
  lines: Line[];
}

export interface Overlaid {
  text: string;
  /** `near` is text of the overlay. */
  warnings: { message: string; near?: string }[];
}

/** What a prompt's first words say that it does to the one beneath it. */
export const overlayTag = (text: string) =>
  LEADING_TAG.exec(text)?.[1]?.toLowerCase() as 'append' | 'replace' | undefined;

/** In a prompt with no tag: a line that only an overlay would have, such as a tag that is misspelt or is not first. */
export function strayTag(text: string): string | undefined {
  if (overlayTag(text)) return undefined;
  return linesOf(text).find((line) => {
    const word = /^\s*<!--\s*(\w+)\s*-->\s*$/.exec(line.text)?.[1];
    return !line.isCode && (word ? nearest(word, ['append']) : OVERRIDE.test(line.text));
  })?.text;
}

/** Lays one prompt over another. Unless it says `append`, it replaces all but the protected sections. */
export function applyOverlay(base: string, overlay: string): Overlaid {
  const added = linesOf(overlay.replace(LEADING_TAG, ''));
  const sections = split(linesOf(base), HEADING);
  const [lead, ...parts] = split(added, OVERRIDE);
  if (overlayTag(overlay) !== 'append') {
    const replaced = replaceAll(sections, split(added, HEADING));
    if (!overlay.trim())
      replaced.warnings.push({
        message: 'This file is empty, and so empties the prompt beneath it. Fill it, or remove it.',
      });
    const message = '"## Override:" works only in a file that starts with <!-- append -->. Add that line.';
    return { ...replaced, warnings: [...replaced.warnings, ...parts.map(({ title }) => ({ message, near: title }))] };
  }
  if (parts.length === 0) return { text: paragraphs(bodyOf({ lines: linesOf(base) }), bodyOf(lead)), warnings: [] };

  const warnings: Overlaid['warnings'] = [];
  for (const { title, lines } of parts) {
    const kept = lines.filter(({ text, isCode }) => isCode || !REPLACE_LINE.test(text));
    const target = sections.find((section) => isNamed(section, title));
    const replaces = kept.length < lines.length;
    if (!target && replaces)
      warnings.push({ message: `There is no section "${title}" to replace, so this is added.`, near: title });
    if (!target) sections.push({ title, lines: kept });
    else if (replaces && !isProtected(target)) target.lines = kept;
    else {
      if (replaces) warnings.push(protectedWarning(target, title));
      target.lines = linesOf(paragraphs(bodyOf(target), bodyOf({ lines: kept })));
    }
  }
  return { text: paragraphs(join(sections), bodyOf(lead)), warnings };
}

function replaceAll(old: Section[], sections: Section[]): Overlaid {
  const warnings: Overlaid['warnings'] = [];
  for (const section of old.filter(isProtected)) {
    const twin = sections.find((each) => isNamed(each, section.title));
    if (!twin) sections.push(section);
    else if (!bodyOf(twin).includes(bodyOf(section))) {
      if (twin.title !== undefined) warnings.push(protectedWarning(section, twin.title));
      twin.lines = linesOf(paragraphs(bodyOf(section), bodyOf(twin)));
    }
  }
  return { text: join(sections), warnings };
}

const protectedWarning = ({ title }: Section, near: string | undefined) => ({
  message: `The section "${title}" is protected, so this is added to it and does not replace it.`,
  near,
});

function linesOf(source: string): Line[] {
  let fence: string | undefined;
  return source
    .replace(/^\uFEFF/, '')
    .split(/\r\n?|\n/)
    .map((text) => {
      const [, marks, rest = ''] = FENCE.exec(text) ?? [];
      const wasOpen = fence !== undefined;
      if (fence === undefined) fence = marks;
      else if (marks?.startsWith(fence) && !rest.trim()) fence = undefined;
      return { text, isCode: wasOpen || fence !== undefined };
    });
}

function split(lines: Line[], heading: RegExp): [Section, ...Section[]] {
  const sections: [Section, ...Section[]] = [{ lines: [] }];
  for (const line of lines) {
    const title = line.isCode ? undefined : heading.exec(line.text)?.[1];
    if (title === undefined) sections.at(-1)?.lines.push(line);
    else sections.push({ title: title.trim(), lines: [] });
  }
  return sections;
}

const fold = (title: string | undefined) => title?.replace(GOVERNANCE, '').trim().toLowerCase();
const isNamed = (section: Section, title: string | undefined) => fold(section.title) === fold(title);
const isProtected = (section: Section) => GOVERNANCE.test(`${section.title ?? ''}${bodyOf(section)}`);
const paragraphs = (...texts: string[]) => texts.filter(Boolean).join('\n\n');

const bodyOf = ({ lines }: Section) =>
  lines
    .map(({ text }) => text)
    .join('\n')
    .replace(/^\s*\n/, '')
    .trimEnd();

const join = (sections: Section[]) =>
  paragraphs(...sections.flatMap((each) => [each.title === undefined ? '' : `## ${each.title}`, bodyOf(each)]));
