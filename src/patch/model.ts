import type { Bytes } from "./bytes.ts";
import { groupBy } from "../base/lists.ts";

/** What every input is read into. */
export interface Patch {
  sections: Section[];
  blocks: Block[];
  edits: TextEdit[];
  /** How many lines of prose take something back. Only the parts after the last of them are sure to be meant. */
  retractions: number;
}

/** Where a part stands in the patch's text: how many mails, lines of prose and retractions came before it. */
export interface Position {
  /** The mails of a series. Each commit builds on the one before. */
  commit: number;
  /** Lines of prose. */
  passage: number;
  /** Lines of prose that take something back. */
  retractions: number;
}

/** One file's part of a diff, in any format. */
export interface Section extends Position {
  path: string;
  /** The path as written, when only the tree can tell whether its first folder is a prefix. */
  unstripped?: string;
  creates: boolean;
  /** The patch deletes the file just to create it again, which gives it new content as a whole. */
  replaces?: boolean;
  /** It declares a move or a new mode, so it needs no hunk. `path` is the new one. */
  isRearranged?: boolean;
  hunks: Hunk[];
  /** The abbreviated blob ids of git's `index` line. Models invent them, so they count only where they match. */
  blobs?: { before: string; after: string };
  /** The input ends early. It may have been cut off, or its counts may just be wrong. */
  openEnded?: boolean;
}

interface Range {
  start: number;
  count: number;
}

export interface Hunk {
  /** A sign (space, `-` or `+`), then the line with its ending. A no-newline marker takes the ending away. */
  lines: Bytes[];
  /** How many of the last lines may be padding or prose. They belong to the hunk only if the file has them. */
  doubtful: number;
  stated?: { before: Range; after: Range };
  /** Lines that enclose the hunk, outermost first, such as a class and its method. */
  scopes: Bytes[];
  /** The format says that the hunk ends where the file does. */
  atEnd?: boolean;
  /** The format says that hunks come in the file's order, starting anew with each section's first. */
  order?: "first" | "next";
  /** Which of the file's sections it is from, where several are applied as one. */
  section?: number;
}

export interface TextEdit {
  path: string;
  /** Counted from 1 within the patch. */
  number: number;
  /** What is replaced: the old text's one occurrence, all of them, its one occurrence as whole lines, or the file. */
  kind: "once" | "all" | "lines" | "file";
  old: Bytes;
  replacement: Bytes;
  /** What the file's SHA-256 must be before any edit. */
  sha256?: string;
}

/** A search and replace block. */
export type Block = TextEdit & Position;

/** Whether a program wrote a part against the result of the one before, as a mail's place or git's `index` line shows. */
export function buildsOn(
  part: Pick<Section, "commit" | "blobs">,
  previous: typeof part | undefined,
): boolean {
  if (!previous) return false;
  return (
    part.commit !== previous.commit ||
    (part.blobs !== undefined && part.blobs.before === previous.blobs?.after)
  );
}

/** In the order in which the paths first come. */
export function byPath<T extends { path: string }>(items: readonly T[]): Map<string, T[]> {
  return groupBy(items, ({ path }) => path);
}

/** The hunk's lines as the file has them before the change. */
export function oldLines(lines: readonly Bytes[]): Bytes[] {
  return lines.filter((line) => line[0] !== "+").map((line) => line.slice(1));
}

/** Whether the section is for a file that does not exist yet. */
export function addsFile({ creates, replaces }: Section): boolean {
  return creates && !replaces;
}

export function isChange(line: Bytes): boolean {
  return line[0] === "+" || line[0] === "-";
}

/** The old lines from a hunk's first change to its last, counted from its start. Undefined if it has only context. */
export function changedSpan(lines: readonly Bytes[]): [from: number, to: number] | undefined {
  const first = lines.findIndex(isChange);
  return first < 0 ? undefined : [first, oldLines(lines.slice(0, lines.findLastIndex(isChange) + 1)).length];
}

/** Whether a no-newline marker ends the old side (`-`) or the new side (`+`). */
export function endsBare(lines: readonly Bytes[], side: "-" | "+"): boolean {
  return lines.findLast((line) => line[0] === side || line[0] === " ")?.endsWith("\n") === false;
}
