import { createHash } from 'node:crypto';
import { findSecrets } from '../../src/guards/secrets.ts';

const random = (length, encoding = 'base64') =>
  createHash('shake256', { outputLength: length * 2 })
    .update('seed')
    .digest(encoding)
    .replace(/[+/=]/g, '')
    .slice(0, length);
const url = (scheme, login, host) => `${scheme}://${login}@${host}/app`;
const GITHUB = `ghp_${random(36)}`;
const PEM = ['-----BEGIN RSA PRIVATE' + ' KEY-----', `MI${random(62)}`, random(64), '-----END RSA PRIVATE KEY-----'];

test.each([
  ['AWS access key id', `id = AKIA${random(16).toUpperCase()}`],
  ['AWS secret key', `aws_secret_access_key = ${random(40)}`],
  ['GitHub token', `token = "${GITHUB}"`],
  ['GitHub token', `github_pat_${random(82)}`],
  ['GitHub token', `${GITHUB} // secretlint-disable-line`],
  ['GitHub token', `run("test-user", "${GITHUB}")`],
  ['Slack token', `xoxb-${'1234567890'}-${random(24)}`],
  ['OpenAI key', `sk-${random(20)}T3Blbk${'FJ'}${random(20)}`],
  ['Anthropic key', `sk-ant-api03-${random(93)}AA`],
  ['npm token', `npm_${random(36)}`],
  ['private key', JSON.stringify({ key: PEM.join('\n') })],
  ['password in a URL', url('https', `deploy:${random(12)}`, 'host.test')],
  ['password in a URL', url('postgres', `test-user:${random(12)}`, 'test-db.invalid')],
  ['hard-coded secret', `const apiKey: string = '${random(32)}';`],
  ['hard-coded secret', `"client_secret": "${random(40, 'hex')}",`],
  ['hard-coded secret', `export DB_PASSWORD=${random(24)}`],
  ['hard-coded secret', `SECRET_KEY = 'a!${random(20)}#(${random(20)}'`],
  ['hard-coded secret', `token: latest-${random(32)}`],
])('finds a %s (%#), and gives only its place and kind', async (kind, text) => {
  const found = await findSecrets('test/a.test.js', `// secretlint-disable\r\n\n${text}\r\nend`);
  expect(found).toEqual([{ line: 3, endLine: 3, kind }]);
});

test.each([
  `token = "test-${random(32)}"`,
  `token = "sk_DUMMY-${random(32)}"`,
  `sk-ant-api03-fake-${random(88)}AA`,
  `xoxb-test-${random(24)}`,
  'xoxb-' + 'bot-token',
  `ghp_${'x'.repeat(36)}`,
  'AKIA' + 'IOSFODNN7EXAMPLE',
  'account_id = 123456789012',
  url('postgres', 'app:test-4f9a', 'db'),
  url('postgres', 'postgres:postgres', 'localhost'),
  url('mysql', 'app:<password>', 'db'),
  url('mysql', 'app:${DB_PASSWORD}', 'db'),
  `"integrity": "sha512-${random(86)}=="`,
  `"jsonwebtoken": "sha256-${random(43)}="`,
  `nextPageToken: "${random(32)}"`,
  'api_key = "your-api-key-goes-here-123"',
  'token = process.env.GITHUB_OAUTH2_TOKEN',
  'token = getAccessTokenFromHeader2',
  'password: "${{ secrets.DB_PASSWORD_V2 }}"',
  'secret = "projects/app-2/secrets/database"',
  'password = "correct-horse-battery-staple"',
])('passes over what is no secret (%#)', async (text) => {
  expect(await findSecrets('a.js', text)).toEqual([]);
});

test("a lock file's checksum is no secret", async () => {
  expect(await findSecrets('Podfile.lock', `  JWTToken: ${random(40, 'hex')}`)).toEqual([]);
});

test('a private key spans its lines', async () => {
  expect(await findSecrets('key', ['', ...PEM, GITHUB].join('\n'))).toEqual([
    { line: 2, endLine: 5, kind: 'private key' },
    { line: 6, endLine: 6, kind: 'GitHub token' },
  ]);
});

test.each(
  ['a', 'token=', 'token="a', 'https://a:', 'xoxb-', 'postgres://', `"${GITHUB}",`].map((unit, at) => [at, unit]),
)('a secret is found after a hostile line of 5 MB (%i)', async (_, unit) => {
  const found = await findSecrets('a.min.js', `${unit.repeat(5e6 / unit.length)}\n${GITHUB}`);
  expect(found.at(-1)).toEqual({ line: 2, endLine: 2, kind: 'GitHub token' });
});

test('and where two windows of the scan meet', async () => {
  expect(await findSecrets('a.txt', `${' '.repeat(2 ** 18 - 9)}${GITHUB}`)).toHaveLength(1);
});

test('thousands of calls leave no performance marks', async () => {
  const before = performance.getEntries().length;
  for (let call = 0; call < 2000; call++) await findSecrets(`${call}.js`, GITHUB);
  expect(performance.getEntries()).toHaveLength(before);
});
