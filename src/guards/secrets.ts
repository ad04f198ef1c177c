import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { assignedSecrets } from './assigned-secrets.ts';

export interface Secret {
  /** From 1. */
  line: number;
  endLine: number;
  kind: string;
}

type Match = { start: number; end: number; kind: string; value: string };
type Message = { id: string; data: Record<string, string> };

/** As much of secretlint's interface for rules as the preset's scanners use. */
interface Scanner {
  create(
    context: {
      createTranslator: () => (id: string, data: Message['data']) => Message;
      report: (finding: { message: Message; range: [number, number] }) => void;
    },
    options: object,
  ): { file: (source: { content: string; filePath: string }) => void | Promise<void> };
}

/** By the id of the preset's message. Its other messages are not about secrets, such as an AWS account's number. */
const KINDS: Record<string, string> = {
  AWSAccessKeyID: 'AWS access key id',
  AWSSecretAccessKey: 'AWS secret key',
  GITHUB_TOKEN: 'GitHub token',
  PackageJSON_xOauthToken: 'GitHub token',
  NPM_ACCESS_TOKEN: 'npm token',
  Npmrc_authToken: 'npm token',
  SLACK_TOKEN: 'Slack token',
  IncomingWebhook: 'Slack webhook',
  OPENAI_TOKEN: 'OpenAI key',
  ANTHROPIC_API_KEY: 'Anthropic key',
  LINEAR_API_TOKEN: 'Linear token',
  SENDGRID_KEY: 'SendGrid key',
  SHOPIFY_KEY: 'Shopify key',
  OPS_TOKEN: '1Password token',
  PrivateKey: 'private key',
  BasicAuth: 'password in a URL',
  MongoDBConnection: 'password in a URL',
  MySQLConnection: 'password in a URL',
  PostgreSQLConnection: 'password in a URL',
};

/** Some of the preset's patterns overflow the stack on megabytes. The overlap is longer than any secret. */
const WINDOW = 2 ** 18;
const OVERLAP = 2 ** 14;

const FIXTURE = /(^|[^a-z\d])(test|dummy|fake)-/i;
const PLACEHOLDER = /(^|[^a-z\d])(your|my)[-_]|example|placeholder|change[-_]?me|x{8}|^["']?(<.*>|\$\{?\w+\}?)["']?$/i;

/** Where a file's text holds secrets, in order. Their values stay here. */
export async function findSecrets(path: string, text: string): Promise<Secret[]> {
  let known: Match[] = [];
  for (let at = 0; at < text.length; at += WINDOW)
    known = known.concat(await scanWithPreset(path, text.slice(at, at + WINDOW + OVERLAP), at));
  const assigned = assignedSecrets(path, text).map((match) => ({ ...match, kind: 'hard-coded secret' }));
  const isPrefixed = ({ start }: Match) => /(?:test|dummy|fake)-$/i.test(text.slice(Math.max(0, start - 6), start));
  const matches = [...known, ...assigned]
    .filter((match) => isReal(match) && !isPrefixed(match))
    .sort((a, b) => a.start - b.start);
  if (matches.length === 0) return [];

  const secrets = new Map<number, Secret>();
  let line = 1;
  let lineEnd = text.indexOf('\n');
  for (const { start, end, kind } of matches) {
    for (; lineEnd !== -1 && lineEnd < start; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    const endLine = line + text.slice(start, end).split('\n').length - 1;
    // One for each line, under the most exact name.
    if ((secrets.get(line)?.kind ?? 'hard-coded secret') === 'hard-coded secret') {
      secrets.set(line, { line, endLine, kind });
    }
  }
  return [...secrets.values()];
}

/**
 * Runs the rules without secretlint's core, which obeys `secretlint-disable` comments, keeps performance marks
 * for ever, and takes quadratic time in the number of findings.
 */
async function scanWithPreset(filePath: string, content: string, at: number): Promise<Match[]> {
  const matches: Match[] = [];
  const context: Parameters<Scanner['create']>[0] = {
    createTranslator: () => (id, data) => ({ id, data }),
    report({ message, range: [start, end] }) {
      const kind = KINDS[message.id];
      if (kind && start < WINDOW)
        matches.push({ start: at + start, end: at + end, kind, value: Object.values(message.data)[0] ?? '' });
    },
  };
  for (const rule of rules.filter(({ meta }) => !meta.id.endsWith('filter-comments'))) {
    await (rule as unknown as Scanner).create(context, { enableIDScanRule: true }).file({ content, filePath });
  }
  return matches;
}

function isReal({ kind, value }: Match): boolean {
  if (kind === 'private key') return true;
  // Only the password can call itself a fixture: `test-db` is a host's name.
  const [, user, secret = value] = /^[\w:+]+\/\/([^:/]*):([^@]*)@/.exec(value) ?? [];
  if (kind === 'Slack token' && !/\d/.test(value)) return false;
  return secret !== user && !FIXTURE.test(secret) && !PLACEHOLDER.test(secret);
}
