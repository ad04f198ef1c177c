import { once } from 'node:events';
import { createServer } from 'node:http2';
import getPort from 'get-port';
import { checkNamespace, createClient } from '../../src/engine/client.ts';
import { embeddedTarget } from '../../src/engine/target.ts';

const targetAt = (port) => embeddedTarget({ dir: '/home', secret: 'secret' }, `127.0.0.1:${port}`);

test('a new client reaches a server that is back, while an old one is still backing off', async () => {
  const port = await getPort();
  const [old, next] = [createClient(targetAt(port)), createClient(targetAt(port))];
  await expect(checkNamespace(old)).rejects.toThrow('ECONNREFUSED');
  const server = createServer().on('stream', (stream) =>
    stream.respond({ 'grpc-status': 7, 'grpc-message': 'Reached' }, { endStream: true }),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  try {
    await expect(checkNamespace(next)).rejects.toThrow('Reached');
  } finally {
    await Promise.all([old, next].map(({ connection }) => connection.close()));
    server.close();
  }
});
