import { domainToASCII } from 'node:url';
import { gitCommand } from './git-command.ts';
import { hasFlag, readOptions, valuesOf } from './options.ts';
import type { SimpleCommand } from './shell.ts';

/** Each with its flags that take a value which could be mistaken for an address. */
const FETCHERS = new Map([
  ['curl', '-o -H -d -e -A -u -F -T -b -c -x --output --header --data --data-raw --referer --user --form --url'],
  ['wget', '-O -o -P -U --output-document --directory-prefix --header --referer --post-data --exclude-domains'],
  ...['http', 'https', 'xh', 'aria2c', 'lynx', 'w3m', 'nc', 'telnet'].map((name) => [name, '-o --output'] as const),
]);
const SSH_VALUED = '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w';
const SFTP_VALUED = '-B -b -c -D -F -i -J -l -o -P -R -S -s -X';

export function domainRefusal(denied: string[], addresses: string[]): string | undefined {
  const hosts = addresses.map(hostOf);
  const domain = denied
    .map((rule) => hostOf(rule.replace(/^\*?\./, '')))
    .find((rule) => rule !== '' && hosts.some((host) => host === rule || host.endsWith(`.${rule}`)));
  return domain && `This project refuses requests to ${domain}. Use another source, or report that it is needed.`;
}

export function fetchedBy({ program, args }: SimpleCommand): string[] {
  const valued = FETCHERS.get(program);
  if (valued === undefined) return [];
  const options = readOptions(args, valued);
  const addresses = [...options.operands, ...valuesOf(options, '--url', '-x')];
  // HTTPie's `email=me@example.com` is data.
  return addresses.filter((address) => !/^[\w-]+:?=/.test(address));
}

export function remoteRefusal(denied: string[], command: SimpleCommand): string | undefined {
  const reached = remotesOf(command);
  const remote = denied.find((rule) =>
    reached.some((each) => each === rule || (hostOf(rule) !== '' && hostOf(each) === hostOf(rule))),
  );
  return remote && `This project refuses connections to ${remote}. Work locally, or report that it is needed.`;
}

function remotesOf(command: SimpleCommand): string[] {
  const { program, args } = command;
  if (program === 'scp' || program === 'rsync') return readOptions(args).operands.filter((arg) => /^[^/]+:/.test(arg));
  if (program === 'ssh' || program === 'sftp') {
    const options = readOptions(args, program === 'ssh' ? SSH_VALUED : SFTP_VALUED, true);
    return [...options.operands.slice(0, 1), ...valuesOf(options, '-J').flatMap((jumps) => jumps.split(','))];
  }
  const git = gitCommand(command);
  if (!git || !['push', 'fetch', 'pull', 'clone', 'ls-remote'].includes(git.subcommand)) return [];
  // Later operands are branches, which often share a remote's name.
  return [...git.operands.slice(0, hasFlag(git, '--multiple') ? undefined : 1), ...valuesOf(git, '--repo')];
}

/** The host of a URL, of `user@host:path`, or of a bare name. */
function hostOf(address: string): string {
  const [authority = ''] = address
    .trim()
    .replace(/^([a-z][\w+.-]*:)?\/\//i, '')
    .split(/[/\\?#]/, 1);
  const [host = ''] = /^\[.*\]|^[^:]*/.exec(authority.slice(authority.lastIndexOf('@') + 1)) ?? [];
  return (domainToASCII(host) || host.toLowerCase()).replace(/\.$/, '');
}
