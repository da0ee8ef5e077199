import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Text } from "../ui/text.tsx";
import { sideBySide, type Line } from "./hunks.ts";
import { Lazy } from "./lazy.tsx";
import { piecesOf, type Piece } from "./pieces.ts";

export type Layout = "unified" | "split";

/** What the page adds to a file's lines. The card adds nothing. */
interface LineExtras {
  highlight?: (lines: Line[]) => Map<Line, Piece[]>;
  /** A marked line is drawn even where it is far from the window. */
  isMarked?: (line: Line) => boolean;
  /** No test ran it. */
  isIdle?: (line: Line) => boolean;
  /** Wraps the line's numbers, so that they can be clicked. */
  gutter?: (line: Line, numbers: JSX.Element) => JSX.Element;
  below?: (line: Line) => ComponentChildren;
}

export interface RowsProps extends LineExtras {
  lines: Line[];
  layout: Layout;
  /** Draws every line at once, so that the browser's own search finds it. */
  eager: boolean;
}

const ROWS_PER_BLOCK = 200;
const SIGNS = { add: "+", del: "−", normal: "" };

export function Rows(props: RowsProps): JSX.Element {
  const { lines, layout, eager, highlight, isMarked, isIdle, gutter, below } = props;
  // Colours and changed words are worked out when a line is first drawn, and then kept.
  const code = useMemo(() => {
    let syntax: Map<Line, Piece[]> | undefined;
    const known = new Map<Line, Piece[]>();
    return (line: Line): JSX.Element => {
      const pieces = known.get(line) ?? piecesOf(line, (syntax ??= highlight?.(lines))?.get(line));
      known.set(line, pieces);
      return <Code line={line} pieces={pieces} />;
    };
  }, [lines]);

  function draw(line: Line | undefined, ...sides: ("before" | "after")[]): JSX.Element {
    const numbers = (
      <>
        {sides.map((side) => (
          <span class="number" data-text={line?.[side]} />
        ))}
      </>
    );
    if (!line) return <div class="line absent">{numbers}</div>;
    const idle = sides.includes("after") && isIdle?.(line);
    return (
      <div
        class={`line ${line.kind} ${isMarked?.(line) ? "marked" : ""} ${idle ? "idle" : ""}`}
        title={idle ? "No test ran this line" : undefined}
      >
        {gutter?.(line, numbers) ?? numbers}
        {code(line)}
      </div>
    );
  }
  function drawRow([first, second]: (Line | undefined)[]): JSX.Element {
    return (
      <>
        {layout === "unified" ? (
          draw(first, "before", "after")
        ) : (
          <div class="pair">
            {draw(first, "before")}
            {draw(second, "after")}
          </div>
        )}
        {first && below?.(first)}
        {second && second !== first && below?.(second)}
      </>
    );
  }

  const rows: (Line | undefined)[][] = layout === "split" ? sideBySide(lines) : lines.map((line) => [line]);
  const blocks = Array.from({ length: Math.ceil(rows.length / ROWS_PER_BLOCK) }, (_, index) =>
    rows.slice(index * ROWS_PER_BLOCK, (index + 1) * ROWS_PER_BLOCK),
  );
  return (
    <>
      {blocks.map((block) => (
        <Lazy
          rows={block.length}
          eager={eager || block.flat().some((line) => line && isMarked?.(line))}
          render={() => block.map(drawRow)}
        />
      ))}
    </>
  );
}

/** Numbers and signs are drawn by the style sheet, so that a selection copies the code alone. */
function Code({ line, pieces }: { line: Line; pieces: Piece[] }): JSX.Element {
  return (
    <>
      <span class="sign" data-text={SIGNS[line.kind]} />
      <code data-unterminated={line.unterminated}>
        {pieces.map(({ text, scope, changed }) => {
          const content = <Text>{text}</Text>;
          if (changed) return <mark data-scope={scope}>{content}</mark>;
          return scope ? <span data-scope={scope}>{content}</span> : content;
        })}
      </code>
    </>
  );
}
