import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { bounded, fit, pageOf } from "../base/page.ts";
import { treeish } from "../base/git/private-store.ts";
import { blameFile } from "./blame.ts";
import { pageOfChanges } from "./changes.ts";
import { withoutSettings } from "./commit-files.ts";
import { roomLeft } from "./limits.ts";
import type { LineRange } from "./line-range.ts";
import { readCommits, summarizeCommit } from "./log.ts";
import { pathspecOf, readablePath } from "./paths.ts";
import type { DiffPage, HistoryResult, ReadHeading } from "./results.ts";
import { differencesFromHead, headingOf, type ReadSource, type SourceOptions } from "./source.ts";
import { writeUncommittedTree } from "./uncommitted.ts";

export const HISTORY_VIEWS = ["log", "commit", "blame", "diff"] as const;

interface HistoryQuery extends LineRange {
  view?: (typeof HISTORY_VIEWS)[number];
  at?: string;
  path?: string;
  limit?: number;
  offset?: number;
}

const DEFAULT_LIMIT = 20;
const MOST_COMMITS = 200;

type HistoryPage = Omit<HistoryResult, keyof ReadHeading>;

/** What to open for a query. A diff with no other subject is that of the work tree. */
export function historySource({ view = "log", at = "" }: HistoryQuery): SourceOptions {
  const isUncommitted = view === "diff" && /^(head)?$/i.test(at.trim());
  return { at: isUncommitted ? "work_tree" : at, allowsRange: view === "log" || view === "diff" };
}

/** The diff of the work tree is what is uncommitted. That of a commit or a proposal is its own change, and a range's lies between its ends. */
export async function readHistory(
  source: ReadSource,
  query: HistoryQuery,
  room: number,
): Promise<HistoryResult> {
  const { view = "log", offset = 0 } = query;
  const limit = Math.min(query.limit ?? DEFAULT_LIMIT, MOST_COMMITS);
  const path = readablePath(source, query.path ?? "");
  if (view === "blame" && path === "") {
    throw new PatchgateError("INVALID_ARGUMENT", 'view "blame" needs a path.', "Name one file in path.");
  }
  const heading = {
    ...headingOf(source, await differencesFromHead(source, [path]), room),
    from: source.from,
  };
  const left = roomLeft(room, heading);
  if (view === "log") return { ...heading, ...(await logPage(source, path, { limit, offset }, left)) };
  if (view === "blame") return { ...heading, ...(await blameFile(source, path, query, left)) };
  return { ...heading, ...(await diffPage(source, { path, offset }, left)) };
}

async function logPage(
  source: ReadSource,
  path: string,
  { limit, offset }: { limit: number; offset: number },
  room: number,
): Promise<HistoryPage> {
  const found = await readCommits(source, { path, skip: offset, count: limit + 1 });
  const commits = fit(found.slice(0, limit).map(summarizeCommit), room);
  if (commits.length === found.length) return { commits };
  return {
    cut_by: commits.length === limit ? "limit" : "result_size",
    next_offset: offset + commits.length,
    commits,
  };
}

interface DiffQuery {
  path: string;
  offset: number;
}

function diffPage(source: ReadSource, query: DiffQuery, room: number): Promise<HistoryPage> {
  if (source.kind === "work_tree") return showUncommitted(source, query, room);
  if (source.from === undefined) return showCommit(source, query, room);
  const to = treeish(source.store.repository, source.commit);
  return compare(source, { from: source.from, to }, query, room);
}

function compare(
  { files, rules, signal }: ReadSource,
  trees: { from: string; to: string },
  { path, offset }: DiffQuery,
  room: number,
): Promise<DiffPage> {
  const comparison = { git: withoutSettings(files.git), ...trees, pathspec: pathspecOf(path), signal };
  return pageOfChanges(comparison, rules, offset, room);
}

/** A merge is compared with its first parent. */
async function showCommit(source: ReadSource, query: DiffQuery, room: number): Promise<HistoryPage> {
  const [found] = await readCommits(source, { count: 1 });
  if (!found) {
    const hint = operationStep("git_history", { view: "diff" }, "see the files that wait for the first one");
    throw new PatchgateError("WORKSPACE_PRECONDITION_FAILED", "This repository has no commit yet.", hint);
  }
  const { text, next_offset } = pageOf(found.message, 0, Math.floor(room / 5));
  const about = query.offset === 0 && { ...found, message: next_offset === undefined ? text : `${text}…` };
  const from = treeish(source.store.repository, found.parents[0] ?? null);
  return { ...about, ...(await compare(source, { from, to: found.commit }, query, roomLeft(room, [about]))) };
}

async function showUncommitted(source: ReadSource, query: DiffQuery, room: number): Promise<HistoryPage> {
  const { tree, skipped, protectedFiles } = await writeUncommittedTree(source, query.path);
  const from = source.from ?? treeish(source.store.repository, source.commit);
  const notCompared = skipped.length > 0 && bounded("not_compared", skipped, room / 20);
  const page = await compare(source, { from, to: tree }, query, roomLeft(room, [notCompared]));
  return {
    ...notCompared,
    ...page,
    protected_files: protectedFiles + (page.protected_files ?? 0) || undefined,
  };
}
