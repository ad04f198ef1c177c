import type { ReactNode } from 'react';
import { Link } from '../router.tsx';

interface MenuProps {
  label: string;
  entries: { name: string; note: string; to: string }[];
  chosen: string;
  children: ReactNode;
}

/** A list of things, beside the one that is chosen. */
export const Menu = ({ label, entries, chosen, children }: MenuProps) => (
  <div className="columns menu-first">
    <nav className="card menu" aria-label={label}>
      {entries.map(({ name, note, to }) => (
        <Link key={name} to={to} className="row" aria-current={name === chosen ? 'page' : undefined} data-row>
          <span className="grow" title={name}>
            {name}
          </span>
          <small>{note}</small>
        </Link>
      ))}
    </nav>
    <div>{children}</div>
  </div>
);
