import { useSyncExternalStore, type ComponentProps, type MouseEvent } from 'react';

function onMove(listener: () => void) {
  addEventListener('popstate', listener);
  return () => removeEventListener('popstate', listener);
}

function decoded(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** The parts of the address's path. */
export const usePath = () =>
  useSyncExternalStore(onMove, () => location.pathname)
    .split('/')
    .filter(Boolean)
    .map(decoded);

export const runPath = (...parts: string[]) => `/runs/${parts.map(encodeURIComponent).join('/')}`;

export function navigate(to: string) {
  history.pushState(null, '', to);
  dispatchEvent(new PopStateEvent('popstate'));
  scrollTo(0, 0);
}

export function Link({ to, ...rest }: { to: string } & ComponentProps<'a'>) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={to} onClick={follow} {...rest} />;
}
