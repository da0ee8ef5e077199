import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../ui/icon.tsx";
import { SearchBox } from "../ui/search.tsx";
import { findMatches, MAX_MATCHES } from "./find.ts";
import { isAtEnd, paint, scrollToStretch, setText, type Stretch } from "./pane.ts";

interface LogViewProps {
  text: string;
  /** The lines of each failure. The view opens at the first. */
  failures: Stretch[];
  /** What the reader has asked to see. Each new object is scrolled to. */
  sought?: Stretch;
}

/** A log to search and to enlarge. It follows new output only until the reader scrolls up, searches or selects. */
export function LogView({ text, failures, sought }: LogViewProps): JSX.Element {
  const [frame, pane] = [useRef<HTMLDivElement>(null), useRef<HTMLPreElement>(null)];
  const [query, setQuery] = useState("");
  const [index, setIndex] = useState(0);
  const [current, setCurrent] = useState<Stretch>();
  /** While it is enlarged, the height that it has left empty. */
  const [vacated, setVacated] = useState<number>();
  const following = useRef(true);
  const share = useRef(0);
  const matches = useMemo(() => findMatches(text, query), [text, query]);
  const enlarged = vacated !== undefined;

  useLayoutEffect(() => {
    const element = pane.current;
    if (!element) return;
    const selection = getSelection();
    const isSelecting = selection?.isCollapsed === false && element.contains(selection.anchorNode);
    if (!setText(element, text)) {
      following.current = true;
      setCurrent(undefined);
    }
    if (!following.current || isSelecting || query !== "") return;
    if (failures[0]) setCurrent(failures[0]);
    else element.scrollTop = element.scrollHeight;
  }, [text, failures[0]?.start]);
  useLayoutEffect(() => {
    pane.current?.scrollTo(0, (following.current ? 1 : share.current) * pane.current.scrollHeight);
  }, [enlarged]);
  useLayoutEffect(() => sought && setCurrent(sought), [sought]);
  useLayoutEffect(() => {
    if (!pane.current || !current) return;
    following.current = false;
    scrollToStretch(pane.current, current);
  }, [current, enlarged]);
  useLayoutEffect(() => {
    const element = pane.current;
    if (!element) return undefined;
    const layers = { failure: failures, match: matches, current: current ? [current] : [] };
    const undos = Object.entries(layers).map(([name, stretches]) => paint(element, name, stretches));
    return () => undos.forEach((undo) => undo());
  }, [text, failures, matches, current]);

  function search(wanted: string): void {
    setQuery(wanted);
    setIndex(0);
    setCurrent(findMatches(text, wanted)[0]);
  }
  function step(by: number): void {
    const next = (index + by + matches.length) % matches.length || 0;
    setIndex(next);
    setCurrent(matches[next] && { ...matches[next] });
  }
  /** The same element is inline or enlarged, and keeps its place in the text. */
  function onResize({ newState }: ToggleEvent): void {
    if (pane.current) share.current = pane.current.scrollTop / pane.current.scrollHeight;
    setVacated(newState === "open" ? frame.current?.offsetHeight : undefined);
  }

  const count = `${matches.length}${matches.length === MAX_MATCHES ? "+" : ""}`;
  return (
    <div style={{ minHeight: `${vacated ?? 0}px` }}>
      <div ref={frame} class="log" popover="auto" onBeforeToggle={onResize}>
        <header>
          <SearchBox label="Search the log" value={query} onChange={search} onStep={step} />
          <span class="muted" role="status">
            {query !== "" && (matches.length > 0 ? `${index + 1} of ${count}` : "No match")}
          </span>
          <IconButton icon="up" label="Previous match" disabled={!matches[0]} onClick={() => step(-1)} />
          <IconButton icon="down" label="Next match" disabled={!matches[0]} onClick={() => step(1)} />
          <IconButton
            icon={enlarged ? "shrink" : "enlarge"}
            label={enlarged ? "Shrink the log" : "Enlarge the log"}
            shortcut="l"
            onClick={() => frame.current?.togglePopover()}
          />
        </header>
        <pre
          ref={pane}
          class="output"
          role="log"
          aria-label="Log"
          tabIndex={0}
          onScroll={({ currentTarget }) => (following.current = isAtEnd(currentTarget))}
        />
      </div>
    </div>
  );
}
