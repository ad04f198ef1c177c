import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Script, ScriptedEvent } from './scripted.ts';

// The process that stands in for an agent in the scripted runtime.
const { reply, writable } = (await json(process.stdin)) as Script;
const emit = (event: ScriptedEvent) => console.log(JSON.stringify(event));

async function write(path: string | undefined, text: string | undefined) {
  if (path === undefined || text === undefined) return;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  emit({ type: 'wrote', path });
}

for (const [path, text] of Object.entries(reply.write ?? {})) await write(path, text);
await write(writable.output, reply.output);
await write(writable.outputs, JSON.stringify(reply.outputs));
if (reply.delayMs) await sleep(reply.delayMs);
emit({ type: 'result', message: reply.say, result: reply.result });
