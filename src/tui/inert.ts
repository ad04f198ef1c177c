import { stripVTControlCharacters } from 'node:util';

// oxlint-disable-next-line no-control-regex -- these are what it removes
export const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes text from agents, commands and files safe to show: nothing in it can move the cursor or hide what follows. */
export const inert = (text: string) => stripVTControlCharacters(text).replace(CONTROLS, '');
