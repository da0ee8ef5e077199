import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Line } from "../../diff/hunks.ts";
import type { Place } from "../../ui/place.tsx";

interface Pick {
  side?: "old";
  /** Undefined when the whole file is picked. */
  ends?: [anchor: number, other: number];
}

export interface Picker {
  /** The lines to mark. */
  marked?: Place;
  /** Where the comment's box is. It stays put during a drag, or the lines would move under the mouse. */
  writing?: Place;
  /** A line's numbers as the button that picks it. */
  gutter: (line: Line, numbers: JSX.Element, isTabStop: boolean) => JSX.Element;
  pickFile: () => void;
  clear: () => void;
}

export function numberOn(side: Place["side"], line: Line): number | undefined {
  return side === "old" ? line.before : line.after;
}

/** A range stays on one side, so a line that has no number there starts a new one. */
function picked(line: Line, from?: Pick): Pick {
  const other = from && numberOn(from.side, line);
  if (from?.ends && other !== undefined) return { ...from, ends: [from.ends[0], other] };
  const side = line.kind === "del" ? "old" : undefined;
  const number = numberOn(side, line) ?? 0;
  return { side, ends: [number, number] };
}

function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const button = event.currentTarget as HTMLElement;
  const all = [...(button.closest(".file")?.querySelectorAll<HTMLElement>(".gutter") ?? [])];
  all[all.indexOf(button) + step]?.focus();
}

/** The lines of a file that a comment is being written on. A drag, Shift or a second tap makes a range. */
export function usePicker(path: string): Picker {
  const [{ pick, dragged }, setState] = useState<{ pick?: Pick; dragged?: Pick }>({});

  function startDrag(line: Line, { pointerType, button, shiftKey }: PointerEvent): void {
    if (pointerType !== "mouse" || button !== 0) return;
    setState({ pick, dragged: picked(line, shiftKey ? pick : undefined) });
    window.addEventListener("pointerup", () => setState((now) => ({ pick: now.dragged })), { once: true });
  }
  function drag(line: Line): void {
    setState((now) => (now.dragged ? { ...now, dragged: picked(line, now.dragged) } : now));
  }
  function press(line: Line, { pointerType, shiftKey }: MouseEvent & Partial<PointerEvent>): void {
    if (pointerType === "mouse") return;
    setState({ pick: picked(line, shiftKey || pointerType === "touch" ? pick : undefined) });
  }
  function placeOf(one: Pick | undefined): Place | undefined {
    const [line, last] = one?.ends?.toSorted((a, b) => a - b) ?? [];
    return one && { path, line, end_line: last === line ? undefined : last, side: one.side };
  }

  return {
    marked: placeOf(dragged ?? pick),
    writing: placeOf(pick),
    gutter: (row, numbers, isTabStop) => (
      <button
        type="button"
        class="gutter"
        tabIndex={isTabStop ? 0 : -1}
        aria-label={`Comment on ${row.after === undefined ? "removed " : ""}line ${row.after ?? row.before}`}
        onMouseDown={(event) => event.preventDefault()}
        onPointerDown={(event) => startDrag(row, event)}
        onPointerEnter={() => drag(row)}
        onClick={(event) => press(row, event)}
        onKeyDown={moveFocus}
      >
        {numbers}
      </button>
    ),
    pickFile: () => setState({ pick: {} }),
    clear: () => setState({}),
  };
}
