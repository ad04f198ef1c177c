// The Responses API's side of the stand-in model, for the real `codex`.
import { randomUUID } from 'node:crypto';

export function textOf(value) {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(textOf).join('\n');
  return value ? textOf(value.text ?? value.content ?? value.output) : '';
}

const isDeveloper = ({ role }) => role === 'developer';

export const responsesApi = {
  runtime: 'codex',
  fromModel: (item) => item?.role === 'assistant' || Boolean(item?.type?.endsWith('_call')),
  partsOf: ({ input, tools = [] }) => ({
    messages: input.filter((item) => !isDeveloper(item)),
    system: input.filter(isDeveloper),
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => tool.tools ?? tool),
  }),
  eventsOf,
};

/** Its default model calls each tool from a script. Bash and Write are spelt as for `claude`, so that one reply suits both. */
function scriptOf({ name, input }) {
  const added = () => `*** Add File: ${input.file_path}\n${input.content.trimEnd().replace(/^/gm, '+')}`;
  const [tool, given] = {
    Bash: () => ['exec_command', { cmd: input.command, yield_time_ms: 30_000 }],
    Write: () => ['apply_patch', patch(added()).tool.input],
  }[name]?.() ?? [name, input];
  return `// @exec: {"yield_time_ms": 60000}\ntext(await tools.${tool}(${JSON.stringify(given)}))`;
}

function eventsOf({ text, tool }) {
  const message = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  const calls = [tool ?? []]
    .flat()
    .map((call) => ({ type: 'custom_tool_call', call_id: randomUUID(), name: 'exec', input: scriptOf(call) }));
  const response = { id: randomUUID(), usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } };
  return [
    { type: 'response.created', response },
    ...[...(text === undefined ? [] : [message]), ...calls].map((item) => ({
      type: 'response.output_item.done',
      item,
    })),
    { type: 'response.completed', response },
  ];
}

export const patch = (body) => ({ tool: { name: 'apply_patch', input: `*** Begin Patch\n${body}\n*** End Patch` } });

/** A config.toml that sends `codex` to this model and nowhere else. */
export const codexConfig = (url) => `model_provider = "loopback"
analytics.enabled = false
features.plugins = false

[model_providers.loopback]
name = "loopback"
base_url = "${url}/v1"
env_key = "LOOPBACK_KEY"
request_max_retries = 0
stream_max_retries = 0
`;
