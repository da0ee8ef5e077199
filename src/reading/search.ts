import { jsonLength } from "../base/page.ts";
import { clip } from "../base/text.ts";
import { RedactedText } from "../base/secrets/redacted-text.ts";
import { globMatcher } from "./glob.ts";
import { grep, type Hit } from "./grep.ts";
import { MAX_FILE_BYTES, mebibytes, roomLeft } from "./limits.ts";
import { readablePath } from "./paths.ts";
import type { SearchMatch, SearchResult } from "./results.ts";
import { explainNoMatch, reportGaps } from "./search-report.ts";
import { differencesFromHead, headingOf, type ReadSource } from "./source.ts";
import { REDACTION_NOTE } from "./text.ts";
import type { SearchScope } from "./unsearched.ts";

export const SEARCH_MODES = ["text", "regex", "name"] as const;

interface Search {
  query?: string;
  mode?: (typeof SEARCH_MODES)[number];
  path?: string;
  glob?: string;
  ignore_case?: boolean;
  context?: number;
  limit?: number;
  offset?: number;
}

const DEFAULT_LIMIT = 100;
const LINE_CHARS = 300;
const CONTEXT_LINE_CHARS = 160;

type SearchPage = Pick<SearchResult, "cut_by" | "next_offset" | "incomplete" | "redacted" | "matches">;

export async function searchWorkspace(
  source: ReadSource,
  search: Search,
  room: number,
): Promise<SearchResult> {
  const scope: SearchScope = {
    folder: readablePath(source, search.path ?? ""),
    includes: search.glob ? globMatcher(search.glob) : () => true,
    readsContent: search.mode !== "name",
  };
  const heading = headingOf(source, await differencesFromHead(source, [scope.folder]), room);
  const left = roomLeft(room, [heading, REDACTION_NOTE]);
  const reportRoom = left / 20;
  const page = await findMatches(source, search, scope, left - reportRoom);
  // Only the last page can be mistaken for the whole answer, so only it lists what was not searched.
  if (page.cut_by) return { ...heading, ...page };
  const report = page.matches.length === 0 && !search.offset ? explainNoMatch : reportGaps;
  try {
    return { ...heading, ...(await report(source, scope, reportRoom)), ...page };
  } catch (error) {
    if (!isAbort(source, error)) throw error;
    return {
      ...heading,
      incomplete: "Time ran out before the files that were passed over were listed.",
      ...page,
    };
  }
}

async function findMatches(
  source: ReadSource,
  search: Search,
  scope: SearchScope,
  room: number,
): Promise<SearchPage> {
  const { query = "", mode = "text", ignore_case = false, context = 0 } = search;
  const isWanted = (path: string): boolean => scope.includes(path) && !source.rules.isProtected(path);
  if (mode === "name") {
    const named = nameMatcher(query);
    const paths = only(source.files.list(scope.folder), (path) => named(path) && isWanted(path));
    return takePage(source, paths, async (path) => ({ path }), search, room);
  }
  const notes: Pick<SearchPage, "incomplete" | "redacted"> = {};
  const hits = grep(
    source,
    { query, isRegex: mode === "regex", ignoreCase: ignore_case },
    scope.folder,
    () => {
      notes.incomplete = "Git could not read some files, such as those that a partial clone has not fetched.";
    },
  );
  const wanted = only(hits, ({ path }) => isWanted(path));
  const page = await takePage(source, wanted, presenter(source, context), search, room);
  if (page.matches.some((match) => match.redacted)) notes.redacted = REDACTION_NOTE;
  return { ...notes, ...page };
}

function isAbort({ signal }: ReadSource, error: unknown): boolean {
  return signal.aborted && error === signal.reason;
}

/** A glob if it has a wildcard, or else any part of the path. Case never matters. */
function nameMatcher(query: string): (path: string) => boolean {
  if (/[*?]/.test(query)) return globMatcher(query);
  const part = query.normalize().toLowerCase();
  return (path) => path.normalize().toLowerCase().includes(part);
}

async function* only<T>(items: AsyncIterable<T>, keep: (item: T) => boolean): AsyncGenerator<T> {
  for await (const item of items) if (keep(item)) yield item;
}

/** Stops git as soon as the page is full. At the deadline, what was found so far is the page. */
async function takePage<T>(
  source: ReadSource,
  items: AsyncIterable<T>,
  present: (item: T) => Promise<SearchMatch>,
  { limit = DEFAULT_LIMIT, offset = 0 }: Search,
  room: number,
): Promise<SearchPage> {
  const matches: SearchMatch[] = [];
  let [passed, used] = [0, 0];
  try {
    for await (const item of items) {
      source.signal.throwIfAborted();
      if (passed++ < offset) continue;
      const next_offset = offset + matches.length;
      if (matches.length === limit) return { cut_by: "limit", next_offset, matches };
      const match = await present(item);
      used += jsonLength(match) + 1;
      if (used > room) return { cut_by: "result_size", next_offset, matches };
      matches.push(match);
    }
    return { matches };
  } catch (error) {
    if (!isAbort(source, error)) throw error;
    return { cut_by: "deadline", incomplete: "Time ran out. Narrow the search with path.", matches };
  }
}

/** Hits arrive file by file, so one redacted file is held at a time. */
function presenter({ files }: ReadSource, context: number): (hit: Hit) => Promise<SearchMatch> {
  let current: { path: string; text?: RedactedText } | undefined;
  return async ({ path, line, column }) => {
    if (current?.path !== path) {
      const entry = await files.entry(path);
      current = {
        path,
        text: entry.kind === "file" && entry.content ? await RedactedText.of(entry.content) : undefined,
      };
    }
    const { text } = current;
    if (!text)
      return { path, line, note: `Not shown: only files up to ${mebibytes(MAX_FILE_BYTES)} are read.` };
    const before = numbers(Math.max(line - context, 1), line - 1);
    const after = numbers(line + 1, Math.min(line + context, text.lineCount));
    const bare = (number: number): string => text.line(number).replace(/\r$/, "");
    const around = (number: number): string => clip(bare(number), CONTEXT_LINE_CHARS);
    const matched = bare(line);
    return {
      path,
      line,
      text: clip(matched, LINE_CHARS, Buffer.from(matched).toString("utf8", 0, column).length),
      ...(context > 0 && { before: before.map(around), after: after.map(around) }),
      ...([...before, line, ...after].some((number) => text.redacted.has(number)) && { redacted: true }),
    };
  };
}

function numbers(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
