#!/usr/bin/env node
// A stand-in for gh. It takes only flags that `gh pr list --help` and `gh pr create --help` give, and keeps its state in GH_STATE.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const FLAGS = { list: ['head', 'state', 'json', 'jq'], create: ['head', 'base', 'title', 'body-file'] };
const [, verb, ...args] = process.argv.slice(2);
const options = {
  ...Object.fromEntries(FLAGS[verb].map((name) => [name, { type: 'string' }])),
  draft: { type: 'boolean' },
};
const { values } = parseArgs({ args, options });
const state = process.env.GH_STATE;
const opened = existsSync(state) ? readFileSync(state, 'utf8').trim().split('\n').map(JSON.parse) : [];

if (verb === 'list') {
  console.log(opened.find(({ head }) => head === values.head)?.url ?? '');
} else {
  const url = `https://example.com/pull/${opened.length + 1}`;
  appendFileSync(state, `${JSON.stringify({ ...values, url, body: readFileSync(values['body-file'], 'utf8') })}\n`);
  // The request went through, and its reply was lost.
  if (process.env.GH_LOSES_REPLY) process.exit(1);
  console.log(url);
}
