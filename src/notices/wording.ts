import { stripVTControlCharacters } from 'node:util';
import type { Notice } from '../program/notice.ts';

const MAX_LINE = 300;

const oneLine = (text = '') =>
  stripVTControlCharacters(text.slice(0, 10 * MAX_LINE))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, MAX_LINE);

export const wordNotice = (
  about: Pick<Notice, 'pipeline' | 'project'>,
  state: string,
  lines: (string | undefined)[],
) => ({
  ...about,
  title: oneLine(`Gatewalk: ${about.pipeline} in ${about.project} ${state}`),
  body: lines.map(oneLine).filter(Boolean).join('\n'),
});
