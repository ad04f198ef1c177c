import { useEffect, useRef, useState, type ReactNode } from 'react';

const NEAR = '1200px 0px';

export const chunksOf = <T,>(items: T[], size: number) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

interface NearProps {
  /** A guess, in pixels, until it has been drawn once. */
  height: number;
  isEager?: boolean;
  children(): ReactNode;
}

/** Drawn only while it is near the screen, so that the page's size does not grow with what it shows. */
export function Near({ height, isEager = false, children }: NearProps) {
  const box = useRef<HTMLDivElement>(null);
  const [seen, setSeen] = useState<{ isNear: boolean; height?: number }>({ isNear: isEager });
  useEffect(() => {
    if (isEager || !box.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting: isNear, boundingClientRect: drawn } of entries)
          setSeen((before) => ({ isNear, height: before.isNear ? drawn.height : before.height }));
      },
      { rootMargin: NEAR },
    );
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [isEager]);
  return (
    <div ref={box} style={seen.isNear ? undefined : { height: seen.height ?? height }}>
      {seen.isNear && children()}
    </div>
  );
}

interface WindowedProps<T> {
  items: T[];
  rowHeight: number;
  rows?: number;
  children(chunk: T[]): ReactNode;
}

/** A list of any length, of which the start and the part near the screen are drawn. */
export const Windowed = <T,>({ items, rowHeight, rows = 40, children }: WindowedProps<T>) =>
  chunksOf(items, rows).map((chunk, index) => (
    <Near key={index} height={chunk.length * rowHeight} isEager={index === 0}>
      {() => children(chunk)}
    </Near>
  ));
