import { useEffect, useState } from 'react';
import { messageOf } from '../../program/errors.ts';

const KEY = 'gatewalk-key';

type Query = Record<string, string | number | boolean | undefined>;

export class SignedOutError extends Error {}

/** Moves the key that came with the link out of the address. Tabs that were signed out then come back too. */
export function keepKey() {
  const key = /^#key=(\w+)$/.exec(location.hash)?.[1];
  if (key) {
    localStorage.setItem(KEY, key);
    history.replaceState(null, '', location.pathname + location.search);
  }
  addEventListener('storage', (event) => event.key === KEY && location.reload());
}

export function withQuery(path: string, query: Query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

export async function request(path: string, init: RequestInit = {}) {
  const headers = { 'x-gatewalk-key': localStorage.getItem(KEY) ?? '', 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch((cause: unknown) => {
    throw new Error('Gatewalk does not answer. If its engine has stopped, run: gatewalk ui', { cause });
  });
  if (response.ok) return response;
  if (response.status === 401) throw new SignedOutError('This page is signed out. For a new link, run: gatewalk ui');
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(error ?? `The server said ${response.status}.`);
}

export interface Fetched<T> {
  data?: T;
  error?: string;
}

/** Reads again when `version` changes, and shows what it had until then. */
export function useApi<T>(path: string, query?: Query, version?: string | number): Fetched<T> {
  const address = withQuery(path, query);
  const [fetched, setFetched] = useState<Fetched<T> & { address?: string }>({});
  useEffect(() => {
    const left = new AbortController();
    request(address, { signal: left.signal })
      .then(async (response) => setFetched({ address, data: (await response.json()) as T }))
      .catch((error: unknown) => left.signal.aborted || setFetched({ address, error: messageOf(error) }));
    return () => left.abort();
  }, [address, version]);
  return fetched.address === address ? fetched : {};
}

/** Something that a person does to a run. `act` says whether it was done. */
export function useAction(run: string) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  async function act(name: string, body: object = {}) {
    setState({ isBusy: true });
    const error = await request(`/runs/${run}/${name}`, { method: 'POST', body: JSON.stringify(body) }).then(
      () => undefined,
      messageOf,
    );
    setState({ error });
    return error === undefined;
  }
  return { ...state, act };
}
