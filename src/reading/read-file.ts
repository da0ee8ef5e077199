import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { PatchgateError } from "../base/errors.ts";
import { pageOf } from "../base/page.ts";
import { countLineEnds } from "../base/text.ts";
import { RedactedText } from "../base/secrets/redacted-text.ts";
import { rangesOf } from "../base/lists.ts";
import type { Files } from "./files.ts";
import { imageType } from "./images.ts";
import { lineRange, type LineRange } from "./line-range.ts";
import { openFile } from "./open-file.ts";
import type { FileFacts, TextPage } from "./results.ts";
import type { ReadSource } from "./source.ts";
import { isBinary } from "./text.ts";

export interface FileRequest extends LineRange {
  path: string;
  /** Characters of `start_line` to pass over, when that line is longer than a page. */
  offset?: number;
}

/** The start of the lines that were asked for: no more of them than one result can hold. */
interface Excerpt {
  text: string;
  line: number;
  offset: number;
  redacted: number[];
}

export interface LoadedFile {
  facts: FileFacts;
  excerpt?: Excerpt;
  image?: Buffer;
}

/** Keeps no more of the text than `room`. `committed` is HEAD's files, when `source` is the work tree. */
export async function loadFile(
  source: ReadSource,
  request: FileRequest,
  room: number,
  committed?: Files,
): Promise<LoadedFile> {
  const { path, offset = 0 } = request;
  const content = await openFile(source, path);
  const facts = { path, size: content.length, sha256: await digestOf(path, content, committed) };
  if (isBinary(content)) return loadBinary(facts, content);

  const text = await RedactedText.of(content);
  const [first, last] = lineRange(path, text, request);
  if (offset > text.line(first).length) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `offset ${offset} is past the end of line ${first}.`,
      "Pass next_line as start_line, with the next_offset beside it.",
    );
  }
  // A slice would keep the whole file in memory, and a copy does not.
  const start = structuredClone(text.slice(first, last).slice(offset, offset + room));
  const redacted = [...text.redacted].filter((line) => line >= first && line < first + room);
  return {
    facts: { ...facts, kind: "text", total_lines: text.lineCount, note: noteOn(content) },
    excerpt: { text: start, line: first, offset, redacted },
  };
}

/**
 * Edits are checked against the blob. So a file that differs from its blob only by git's CRLF conversion gets the
 * blob's digest.
 */
async function digestOf(path: string, content: Buffer, committed?: Files): Promise<string> {
  const blob = content.includes("\r\n") ? await committed?.entry(path) : undefined;
  const withLf = (): Buffer => Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  const bytes = blob?.kind === "file" && blob.content?.equals(withLf()) ? blob.content : content;
  return hash("sha256", bytes);
}

function noteOn(content: Buffer): string | undefined {
  if (!isUtf8(content))
    return "Not UTF-8: other bytes are spelt out, as <E9>. Keep those out of old text and context.";
  return content.toString("latin1", 0, 40).startsWith("version https://git-lfs.github.com/")
    ? "This is a Git LFS pointer. The content is in the work tree, if it is checked out."
    : undefined;
}

function loadBinary(facts: Omit<FileFacts, "kind">, content: Buffer): LoadedFile {
  if (imageType(content)) return { facts: { ...facts, kind: "image" }, image: content };
  const note = "It has NUL bytes, as binaries and UTF-16 text do, so it can be neither shown nor patched.";
  return { facts: { ...facts, kind: "binary", note } };
}

/** As much of an excerpt as fits `room`: whole lines, unless not even one fits. */
export function pageOfExcerpt({ text: all, line, offset, redacted }: Excerpt, room: number): TextPage {
  const page = pageOf(all, 0, room);
  const isCut = page.next_offset !== undefined;
  const text = isCut ? page.text.slice(0, page.text.lastIndexOf("\n") + 1 || undefined) : page.text;
  const wholeLines = countLineEnds(text);
  const end_line = line + wholeLines - (text === "" || text.endsWith("\n") ? 1 : 0);
  return {
    start_line: line,
    end_line,
    redacted_lines: asRanges(redacted.filter((number) => number <= end_line)),
    ...(isCut && { cut_by: "result_size", next_line: line + wholeLines }),
    ...(isCut && wholeLines === 0 && { next_offset: offset + text.length }),
    text,
  };
}

const LISTED_RANGES = 8;

function asRanges(lines: readonly number[]): string | undefined {
  const ranges = rangesOf(lines);
  const named = ranges.slice(0, LISTED_RANGES).map(([from, to]) => (from === to ? from : `${from}-${to}`));
  return named.join(", ") + (ranges.length > LISTED_RANGES ? " and more" : "") || undefined;
}
