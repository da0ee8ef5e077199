import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { countLineEnds } from "../../../../base/text.ts";
import type { ChangedFile } from "../../../../operations/view/changes.ts";
import { FileFrame } from "../../diff/file.tsx";
import { Lazy } from "../../diff/lazy.tsx";
import type { Layout } from "../../diff/rows.tsx";
import { Icon, IconButton } from "../../ui/icon.tsx";
import type { Place } from "../../ui/place.tsx";
import type { LineNote } from "../audit.tsx";
import type { Comment } from "../comments/comment.tsx";
import { usePicker } from "../comments/pick.tsx";
import { showFile } from "../keys.ts";
import { FileBody } from "./file-body.tsx";
import type { UntickedParts } from "./keep.ts";

export type Since = "base" | "parent" | "applied";

export interface ReviewedFileProps {
  id: string;
  file: ChangedFile;
  since: Since;
  layout: Layout;
  eager: boolean;
  notes: LineNote[];
  comments: Comment[];
  canComment: boolean;
  /** The place in this file that the reader has asked to see. */
  sought?: Place;
  viewed: boolean;
  onView: (viewed: boolean) => void;
  leftOut?: UntickedParts;
  /** Undefined where no part can be kept. */
  onLeaveOut?: (leftOut: UntickedParts | undefined) => void;
}

/** The lines of a file's patch that come before its first row. */
const HEADER_LINES = 4;

/** The task keeps changing, and only news about this very file draws it again. Its callbacks must not go stale. */
export function ReviewedFile(props: ReviewedFileProps): JSX.Element {
  const { file, sought, onLeaveOut, ...values } = props;
  return useMemo(() => <File {...props} />, [file, sought, !onLeaveOut, JSON.stringify(values)]);
}

function File(props: ReviewedFileProps): JSX.Element {
  const { file, eager, canComment, sought, viewed, onView, leftOut, onLeaveOut } = props;
  const [open, setOpen] = useState(!viewed);
  const picker = usePicker(file.path);
  const rows = useMemo(() => Math.max(countLineEnds(file.patch) - HEADER_LINES, 1), [file]);
  const section = (): Element | null => document.querySelector(`.file[data-path="${CSS.escape(file.path)}"]`);
  useLayoutEffect(() => {
    if (!sought) return;
    setOpen(true);
    picker.clear();
    showFile(section());
  }, [sought]);

  /** Folding a file whose top has scrolled away would leave the reader somewhere in a later one. */
  function toggle(opened: boolean): void {
    if ((section()?.getBoundingClientRect().top ?? 0) < 0) section()?.scrollIntoView();
    setOpen(opened);
  }
  const tick = onLeaveOut && (
    <input
      type="checkbox"
      title="Keep this file"
      checked={leftOut === undefined}
      indeterminate={Array.isArray(leftOut)}
      onChange={() => onLeaveOut(leftOut ? undefined : "all")}
    />
  );
  const tools = (
    <>
      {file.not_utf8 && (
        <span class="badge warn" title="A byte that is not UTF-8 is spelt as its number, such as <E9>.">
          not UTF-8
        </span>
      )}
      {canComment && (
        <IconButton
          icon="comment"
          label="Comment on this file"
          onClick={() => {
            setOpen(true);
            picker.pickFile();
          }}
        />
      )}
      <button
        type="button"
        class="button small viewed"
        aria-pressed={viewed}
        onClick={() => {
          onView(!viewed);
          toggle(viewed);
        }}
      >
        <Icon name={viewed ? "check" : "eye"} />
        <span>Viewed</span>
      </button>
    </>
  );
  return (
    <FileFrame file={file} open={open} onToggle={toggle} before={tick} after={tools}>
      <Lazy
        rows={rows}
        eager={eager || sought !== undefined}
        render={() => <FileBody {...props} picker={picker} />}
      />
    </FileFrame>
  );
}
