import { Component, type ReactNode } from 'react';
import type { Fetched } from '../api.ts';

export const Empty = ({ title, command, children }: { title: string; command?: string; children?: ReactNode }) => (
  <div className="empty">
    <h2>{title}</h2>
    {children && <p>{children}</p>}
    {command && <code>{command}</code>}
  </div>
);

export const Problem = ({ children }: { children: ReactNode }) =>
  children ? (
    <p className="notice failed" role="alert">
      {children}
    </p>
  ) : null;

export const Note = ({ children }: { children: ReactNode }) => <p className="note">{children}</p>;

export function Loaded<T>({ from: { data, error }, children }: { from: Fetched<T>; children(data: T): ReactNode }) {
  if (error) return <Problem>{error}</Problem>;
  if (data !== undefined) return children(data);
  return (
    <p className="note loading" role="status">
      Loading…
    </p>
  );
}

export const Card = ({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) => (
  <section className="card" aria-label={title}>
    <header>
      <h2>{title}</h2>
      {aside}
    </header>
    {children}
  </section>
);

/** Shows `instead` if what is inside cannot be drawn. */
export class Fallback extends Component<{ instead: ReactNode; children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };
  static getDerivedStateFromError = () => ({ hasFailed: true });
  override render = () => (this.state.hasFailed ? this.props.instead : this.props.children);
}
