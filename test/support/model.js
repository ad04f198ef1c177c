// A stand-in for the models' APIs on loopback, so that the real `claude` and `codex` can run in tests.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { responsesApi, textOf } from './responses.js';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 24)}`;

const messagesApi = {
  runtime: 'claude',
  fromModel: (message) => message?.role === 'assistant',
  partsOf: (body) => body,
  eventsOf,
};

function describe({ runtime, fromModel, partsOf }, body, headers) {
  const { messages, system, tools = [] } = partsOf(body);
  return {
    at: Date.now(),
    runtime,
    body,
    headers,
    model: body.model,
    system: textOf(system),
    tools: tools.map(({ name }) => name).filter((name) => name !== 'DeferredToolPlaceholder'),
    /** The number of the model's replies that the conversation already holds. */
    turn: messages.filter((message, i) => fromModel(message) && !fromModel(messages[i - 1])).length,
    /** What was sent since the last of them. */
    last: textOf(messages.slice(messages.findLastIndex(fromModel) + 1)),
    all: textOf(messages),
  };
}

function eventsOf({ text, tool }, model) {
  const blocks = [
    ...(text === undefined
      ? []
      : [
          [
            { type: 'text', text: '' },
            { type: 'text_delta', text },
          ],
        ]),
    ...[tool ?? []].flat().map(({ name, input }) => [
      { type: 'tool_use', id: newId('toolu'), name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]),
  ];
  const usage = { input_tokens: 100, output_tokens: 1 };
  return [
    {
      type: 'message_start',
      message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
    },
    ...blocks.flatMap(([block, delta], index) => [
      { type: 'content_block_start', index, content_block: block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 20 } },
    { type: 'message_stop' },
  ];
}

/**
 * `answer` turns a request into a reply, or a promise of one: `{ text }`, `{ tool }` (one call or a list),
 * `{ error: { status, message, headers, ...fields } }`, or a string, which is its text.
 */
export async function startModel(answer) {
  const requests = [];

  async function handle(request, response) {
    const api = { messages: messagesApi, responses: responsesApi }[/\/(\w+)(?:\?|$)/.exec(request.url)?.[1]];
    if (!api) return response.writeHead(404).end();
    const described = describe(api, await json(request), request.headers);
    requests.push(described);
    const given = await answer(described);
    const reply = typeof given === 'string' ? { text: given } : given;
    if (reply.error) {
      const { status, message = `HTTP ${status}`, headers, ...fields } = reply.error;
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      return response.end(
        JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message, ...fields } }),
      );
    }
    const frames = api
      .eventsOf(reply, described.model)
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join(''));
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error) =>
      response.writeHead(400).end(JSON.stringify({ error: { message: error.stack } })),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

export const bash = (command) => ({ tool: { name: 'Bash', input: { command } } });
export const write = (path, content) => ({ tool: { name: 'Write', input: { file_path: path, content } } });
export const structured = (input) => ({ tool: { name: 'StructuredOutput', input } });
export const never = () => new Promise(() => {});

/** The path at the end of the first line under a heading of the prompt. */
export const pathUnder = (heading, request) => new RegExp(`${heading}\\n\\n.*: (.+)`).exec(request.all)[1];
