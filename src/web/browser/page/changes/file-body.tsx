import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { HunkHeader, lastLineOf, Numbered } from "../../diff/file.tsx";
import { gapsOf, splitFileLines, type FileSpan } from "../../diff/gaps.ts";
import { parseFile, type Line } from "../../diff/hunks.ts";
import { Rows, type RowsProps } from "../../diff/rows.tsx";
import { highlightHunk } from "../../diff/syntax.ts";
import type { Place } from "../../ui/place.tsx";
import { useRead } from "../client.ts";
import { placeOfComment } from "../comments/comment.tsx";
import { numberOn, type Picker } from "../comments/pick.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { GapRows } from "./gap.tsx";
import { isHunkKept, toggleHunk } from "./keep.ts";
import type { ReviewedFileProps } from "./reviewed-file.tsx";
import { Thread } from "./thread.tsx";

/** The context that a line outside the hunks is shown with. */
const AROUND_LINES = 3;

function covers(place: Place | undefined, row: Line): boolean {
  const number = place && numberOn(place.side, row);
  return (
    number !== undefined &&
    place?.line !== undefined &&
    number >= place.line &&
    number <= (place.end_line ?? place.line)
  );
}

function surroundings(place: Place | undefined): FileSpan[] {
  if (place?.line === undefined || place.side === "old") return [];
  return [{ from: place.line - AROUND_LINES, to: (place.end_line ?? place.line) + AROUND_LINES }];
}

/** A file's hunks, with whatever else of the file was asked for or is talked about. */
export function FileBody(props: ReviewedFileProps & { picker: Picker }): JSX.Element {
  const { id, file, layout, eager, since, comments, sought, canComment, leftOut, onLeaveOut, picker } = props;
  const { hunks, crlf } = useMemo(() => parseFile(file.patch), [file]);
  const [expanded, setExpanded] = useState<FileSpan[]>([]);
  const places = [sought, ...comments.map(placeOfComment)];
  const revealed = [...expanded, ...places.flatMap(surroundings)];

  const isInGap = (line = 0): boolean => gapsOf(hunks).some(({ from, to }) => line >= from && line <= to);
  const needsText = expanded.length > 0 || places.some((place) => isInGap(place?.end_line ?? place?.line));
  const { data, error } = useRead("file", needsText ? `${id}:${file.path}` : undefined);
  const texts = useMemo(() => data && splitFileLines(data.text, crlf), [data]);

  const body = useRef<HTMLDivElement>(null);
  const reached = useRef<Place>(undefined);
  useLayoutEffect(() => {
    const row = sought && sought !== reached.current && body.current?.querySelector(".marked");
    if (!row) return;
    reached.current = sought;
    requestAnimationFrame(() => row.scrollIntoView({ block: "center" }));
  });

  const rows: Omit<RowsProps, "lines"> = {
    // A new file has no other side.
    layout: file.status === "modified" ? layout : "unified",
    eager,
    highlight: (lines) => highlightHunk(file.path, lines),
    isMarked: (row) => covers(picker.marked ?? sought, row),
    isIdle: ({ after = 0 }) =>
      props.notes.some(({ line, idle_until = 0 }) => line <= after && after <= idle_until),
    // A line that was removed since the parent has no number in the base, by which a comment could name it.
    gutter: (row, numbers) =>
      canComment && (row.kind !== "del" || since === "base")
        ? picker.gutter(
            row,
            numbers,
            hunks.some(({ lines }) => lines[0] === row),
          )
        : numbers,
    below: (row) => <Thread {...props} row={row} />,
  };
  const reveal = (span: FileSpan): void => setExpanded([...expanded, span]);
  return (
    <div ref={body}>
      <Thread {...props} />
      {error && <RefusalNotice error={error} />}
      <Numbered lastLine={Math.max(lastLineOf(hunks), texts?.length ?? 0)}>
        {hunks.length === 0 && <HunkHeader />}
        {gapsOf(hunks, texts?.length).map((gap, index) => {
          const hunk = hunks[index];
          const kept = isHunkKept(leftOut, index);
          return (
            <>
              <GapRows {...{ gap, texts, revealed, rows }} onReveal={reveal} />
              {hunk && (
                <div class={kept ? "hunk" : "hunk left-out"}>
                  <HunkHeader hunk={hunk} crlf={crlf}>
                    {onLeaveOut && hunks.length > 1 && (
                      <input
                        type="checkbox"
                        title={`Keep hunk ${index + 1}`}
                        checked={kept}
                        onChange={() => onLeaveOut(toggleHunk(leftOut, index, hunks.length))}
                      />
                    )}
                  </HunkHeader>
                  <Rows {...rows} lines={hunk.lines} />
                </div>
              )}
            </>
          );
        })}
      </Numbered>
    </div>
  );
}
