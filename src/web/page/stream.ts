import type { PageEvent } from '../events.ts';
import { request } from './api.ts';

/** `EventSource` cannot send the key, so the stream is read by hand. The server puts each event's data on one line. */
export async function* readEvents(address: string, signal: AbortSignal): AsyncGenerator<PageEvent> {
  const { body } = await request(address, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const lines = read.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6)) as PageEvent;
  }
}
