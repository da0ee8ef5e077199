import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChangedFile } from "../../../operations/view/changes.ts";
import { Counts } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { PathText, Text } from "../ui/text.tsx";
import { parseFile, type DiffHunk } from "./hunks.ts";
import { Rows } from "./rows.tsx";

interface FileFrameProps {
  file: ChangedFile;
  open: boolean;
  onToggle: (open: boolean) => void;
  /** Controls on either side of the heading. */
  before?: ComponentChildren;
  after?: ComponentChildren;
  children: ComponentChildren;
}

export function FileFrame({ file, open, onToggle, before, after, children }: FileFrameProps): JSX.Element {
  return (
    <section class="file" data-path={file.path}>
      <header>
        {before}
        <h3>
          <button type="button" aria-expanded={open} onClick={() => onToggle(!open)}>
            <Icon name="chevron" />
            <span class="path">
              <PathText>{file.path}</PathText>
            </span>
            {file.status !== "modified" && (
              <span class={`badge ${file.status === "added" ? "good" : "bad"}`}>{file.status}</span>
            )}
            <Counts {...file} />
          </button>
        </h3>
        {after}
      </header>
      {open && children}
    </section>
  );
}

/** Gives the line numbers in it the room that `lastLine` needs. */
export function Numbered({
  lastLine,
  children,
}: {
  lastLine: number;
  children: ComponentChildren;
}): JSX.Element {
  return <div style={{ "--digits": Math.max(String(lastLine).length, 2) }}>{children}</div>;
}

export function lastLineOf(hunks: DiffHunk[]): number {
  const last = hunks.at(-1)?.lines.at(-1);
  return Math.max(last?.before ?? 0, last?.after ?? 0);
}

interface HunkHeaderProps {
  /** Undefined in a file without lines. */
  hunk?: DiffHunk;
  crlf?: boolean;
  children?: ComponentChildren;
}

export function HunkHeader({ hunk, crlf, children }: HunkHeaderProps): JSX.Element {
  return (
    <p class="hunk-header">
      {children}
      <span class="range">
        <Text>{hunk?.header ?? "The file is empty."}</Text>
      </span>
      {crlf && <span>CRLF</span>}
    </p>
  );
}

/** A file's diff, only to be read. */
export function FileDiff({ file }: { file: ChangedFile }): JSX.Element {
  const [open, setOpen] = useState(true);
  const { hunks, crlf } = useMemo(() => parseFile(file.patch), [file.patch]);
  return (
    <FileFrame file={file} open={open} onToggle={setOpen}>
      <Numbered lastLine={lastLineOf(hunks)}>
        {hunks.length === 0 && <HunkHeader />}
        {hunks.map((hunk) => (
          <>
            <HunkHeader hunk={hunk} crlf={crlf} />
            <Rows lines={hunk.lines} layout="unified" eager />
          </>
        ))}
      </Numbered>
    </FileFrame>
  );
}
