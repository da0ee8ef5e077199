import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { countLineEnds } from "../../../../base/text.ts";
import type { ChangedFile } from "../../../../operations/view/changes.ts";
import type { TaskDetail } from "../../../review/detail.ts";
import { actionOf } from "../command.ts";
import { readDraft, useDraft } from "../drafts.ts";
import { FileList } from "./file-list.tsx";
import { withFile, type Selection } from "./keep.ts";
import { ReviewedFile, type ReviewedFileProps } from "./reviewed-file.tsx";

/** A diff up to this size is drawn whole. A larger one is drawn as it scrolls into view. */
const EAGER_LINES = 2000;

export interface ComparisonProps extends Pick<ReviewedFileProps, "since" | "layout" | "notes" | "sought"> {
  task: TaskDetail;
  files: ChangedFile[];
  selection: Selection;
  onSelect: (change: (selection: Selection) => Selection) => void;
  /** The reader no longer looks for the sought place. */
  onMoveOn: () => void;
}

const pathsIn = (list: string): Set<string> => new Set(list.split("\n").filter(Boolean));

export function Comparison(props: ComparisonProps): JSX.Element {
  const { task, files, since, layout, notes, sought, selection, onSelect, onMoveOn } = props;
  const { id } = task;
  const [filter, setFilter] = useState("");
  const passes = ({ path }: { path: string }): boolean => path.toLowerCase().includes(filter.toLowerCase());
  const [shown, eager] = useMemo(() => {
    const passing = files.filter(passes);
    return [passing, passing.reduce((lines, { patch }) => lines + countLineEnds(patch), 0) <= EAGER_LINES];
  }, [files, filter]);
  useLayoutEffect(() => {
    if (sought && !passes(sought)) setFilter("");
  }, [sought]);

  // Each comparison shows other lines of a file, so each has its own marks.
  const viewedKey = since === "base" ? "viewed" : `viewed since ${since}`;
  const [viewedList, setViewedList] = useDraft(id, viewedKey);
  const viewed = useMemo(() => pathsIn(viewedList), [viewedList]);
  function view(path: string, isViewed: boolean): void {
    const others = [...pathsIn(readDraft(id, viewedKey))].filter((other) => other !== path);
    setViewedList((isViewed ? [...others, path] : others).join("\n"));
  }

  // Hunks and removed lines are named as they stand in the diff since the base.
  const canKeep = since === "base" && actionOf(task, "keep") !== undefined;
  const comments = task.comments.filter(
    ({ state, side }) => state !== "resolved" && (since === "base" || side !== "old"),
  );
  const canComment = actionOf(task, "comment") !== undefined;
  function onFilter(typed: string): void {
    onMoveOn();
    setFilter(typed);
  }
  return (
    <div class="comparison">
      <FileList {...{ files, shown, filter, onFilter, viewed, selection }} />
      <div class="files">
        {shown.map((file) => {
          const { path } = file;
          return (
            <ReviewedFile
              key={path}
              {...{ id, file, since, layout, eager }}
              notes={notes.filter((note) => note.path === path)}
              comments={comments.filter((comment) => comment.path === path)}
              canComment={canComment && file.status !== "removed"}
              sought={sought?.path === path ? sought : undefined}
              viewed={viewed.has(path)}
              onView={(isViewed) => view(path, isViewed)}
              leftOut={canKeep ? selection.get(path) : undefined}
              onLeaveOut={canKeep ? (leftOut) => onSelect((now) => withFile(now, path, leftOut)) : undefined}
            />
          );
        })}
      </div>
    </div>
  );
}
