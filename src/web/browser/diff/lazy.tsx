import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

/** As `--row` in diff.css. */
const ROW_PIXELS = 20;

interface LazyProps {
  rows: number;
  eager: boolean;
  render: () => ComponentChildren;
}

/** Holds the room of some rows, and draws them once they come near the window. What is drawn stays. */
export function Lazy({ rows, eager, render }: LazyProps): JSX.Element {
  const [near, setNear] = useState(false);
  const drawn = useRef(false);
  drawn.current ||= eager || near;
  const room = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!room.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: "1500px 0px" },
    );
    observer.observe(room.current);
    return () => observer.disconnect();
  }, [eager, near]);
  return drawn.current ? <>{render()}</> : <div ref={room} style={{ height: `${rows * ROW_PIXELS}px` }} />;
}
