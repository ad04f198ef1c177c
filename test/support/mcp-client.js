// The official MCP client, connected to the built `gatewalk mcp-server`.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { until } from './scratch.js';
import { CLI } from './tools.js';

export async function connectMcp({ dir, env }, server = { name: 'gatewalk', node: process.execPath, script: CLI }) {
  const client = new Client({ name: 'test', version: '1' });
  const heard = [];
  /** Holds anything on standard output that is not protocol, among other things. */
  const errors = [];
  Object.assign(client, {
    onerror: (error) => errors.push(error),
    fallbackNotificationHandler: async ({ method, params }) => heard.push({ method, ...params }),
  });
  await client.connect(
    new StdioClientTransport({
      command: server.node,
      args: [server.script, 'mcp-server'],
      cwd: dir,
      env,
      stderr: 'ignore',
    }),
  );

  async function call(name, args, options, failing) {
    const { content, isError = false } = await client.callTool(
      { name: `${server.name}_${name}`, arguments: args },
      undefined,
      options,
    );
    if (isError !== failing)
      throw new Error(`gatewalk_${name} ${failing ? 'succeeded' : 'failed'}: ${content[0].text}`);
    return content[0].text;
  }

  const ask = (name, args = {}, options) => call(name, args, options, false);
  const told = (id) =>
    heard
      .filter(({ meta }) => meta.run_id === id)
      .map(({ meta }) => [meta.type, meta.gate ?? meta.status].join(' ').trim());
  return {
    client,
    heard,
    errors,
    ask,
    refused: (name, args = {}) => call(name, args, undefined, true),
    start: async (args) => /run (\w{12})/.exec(await ask('start', { pipeline: 'pipeline.yaml', ...args }))[1],
    told,
    hears: (id, news) => until(() => told(id).includes(news)),
  };
}
