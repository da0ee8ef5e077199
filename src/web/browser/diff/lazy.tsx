import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** As `--row` in diff.css. */
const ROW_PIXELS = 20;

interface LazyProps {
  rows: number;
  eager: boolean;
  render: () => ComponentChildren;
}

/**
 * Wrapped lines take more room than was held for them, which would push the file that the reader has gone to out of
 * the window. Gives the function that scrolls it back to where it is now.
 */
function placeKeeper(): (() => void) | undefined {
  const file = document.activeElement?.closest(".file");
  const top = file?.getBoundingClientRect().top ?? -1;
  if (!file || top < 0 || top > window.innerHeight) return undefined;
  return () => window.scrollBy(0, file.getBoundingClientRect().top - top);
}

/** Holds the room of some rows, and draws them once they come near the window. What is drawn stays. */
export function Lazy({ rows, eager, render }: LazyProps): JSX.Element {
  const [near, setNear] = useState(false);
  const drawn = useRef(false);
  drawn.current ||= eager || near;
  const room = useRef<HTMLDivElement>(null);
  const keepPlace = useRef<() => void>(undefined);
  useLayoutEffect(() => keepPlace.current?.(), [near]);
  useEffect(() => {
    if (!room.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
        keepPlace.current = placeKeeper();
        setNear(true);
      },
      { rootMargin: "1500px 0px" },
    );
    observer.observe(room.current);
    return () => observer.disconnect();
  }, [eager, near]);
  return drawn.current ? <>{render()}</> : <div ref={room} style={{ height: `${rows * ROW_PIXELS}px` }} />;
}
