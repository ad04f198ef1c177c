import { useState, type ReactNode } from 'react';

interface FoldProps {
  summary: ReactNode;
  isOpenAtFirst?: boolean;
  children: ReactNode;
}

/** What is inside is neither read nor drawn while it is closed. */
export function Fold({ summary, isOpenAtFirst = false, children }: FoldProps) {
  const [isOpen, setOpen] = useState(isOpenAtFirst);
  return (
    <details className="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-row>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
