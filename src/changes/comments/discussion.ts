import * as z from "zod";
import { debug } from "../../base/debug.ts";
import { type CommentRow, comments } from "../../base/db/comments.ts";
import type { Database } from "../../base/db/database.ts";
import { findOutline, type ProposalOutline } from "../../base/db/proposals.ts";
import { findTask, type Task } from "../../base/db/tasks.ts";
import { changedLines, type LineChange } from "../../base/git/line-changes.ts";
import { repositoryHome, storeTarget } from "../../base/git/private-store.ts";
import { allows } from "../proposals/transitions.ts";
import type { Context } from "../../workspaces/context.ts";

/** A comment as a model reads it. */
export const openCommentSchema = z.object({
  body: z.string(),
  path: z.string().optional(),
  line: z.number().optional(),
  end_line: z.number().optional(),
  /** The lines are numbered as in the file before the change. */
  side: z.literal("old").optional(),
});

export const commentSchema = openCommentSchema.extend({
  id: z.string(),
  /** The proposal that it was written on: this one or an ancestor. Its lines are numbered as this one has them. */
  task_id: z.string(),
  author: z.string(),
  created_at: z.number(),
  /** `touched` once a revision has changed what it is about, and `closed` with a committed or discarded proposal. */
  state: z.enum(["open", "touched", "resolved", "closed"]),
});

export type OpenComment = z.infer<typeof openCommentSchema>;
export type ReviewComment = z.infer<typeof commentSchema>;

interface Version {
  task: Task;
  proposal: ProposalOutline;
}

/** A proposal's comments, and those of the drafts that led to it, each followed to its place in this one. */
export async function commentsOn(context: Context, taskId: string): Promise<ReviewComment[]> {
  let carried: ReviewComment[] = [];
  let previous: Version | undefined;
  for (const version of draftsUpTo(context.db, taskId)) {
    if (previous) carried = await carryOver(context, carried, previous, version);
    carried.push(...comments.all(context.db, { task_id: version.task.id }).map(toComment));
    previous = version;
  }
  if (!previous || allows(previous.proposal.state, "comment")) return carried;
  return carried.map((comment) => (comment.state === "open" ? { ...comment, state: "closed" } : comment));
}

export function openAmong(all: readonly ReviewComment[]): OpenComment[] {
  return all.filter(({ state }) => state === "open").map((comment) => openCommentSchema.parse(comment));
}

export function toComment({ path, line, end_line, side, resolved, ...row }: CommentRow): ReviewComment {
  return {
    ...row,
    path: path ?? undefined,
    line: line ?? undefined,
    end_line: end_line ?? undefined,
    side: side === "old" ? side : undefined,
    state: resolved ? "resolved" : "open",
  };
}

/** Oldest first. The discussion of a committed proposal is over, so a child of one begins its own. */
function draftsUpTo(db: Database, taskId: string): Version[] {
  const versions: Version[] = [];
  for (
    let task = findTask(db, taskId);
    task;
    task = task.parent_id ? findTask(db, task.parent_id) : undefined
  ) {
    const proposal = findOutline(db, task.id);
    if (!proposal || (proposal.state === "committed" && task.id !== taskId)) break;
    versions.unshift({ task, proposal });
  }
  return versions;
}

/** A rebase only moves lines: what differs there is someone else's work, and answers no comment. */
async function carryOver(
  { stateDir }: Context,
  earlier: ReviewComment[],
  parent: Version,
  { task, proposal }: Version,
): Promise<ReviewComment[]> {
  const paths = [...new Set(earlier.flatMap(({ path }) => path ?? []))];
  const store = storeTarget(repositoryHome(stateDir, task.root));
  const changes = await changedLines(store, parent.proposal.tree, proposal.tree, paths).catch(
    (error: unknown) => debug("Comments could not be followed", error),
  );
  const isRevision = task.kind !== "rebase";
  const isAnswer = isRevision && !("kept" in task.data);
  return earlier.map((comment) => {
    const { path, line, end_line, side, state } = comment;
    const inFile = (path === undefined ? undefined : changes?.get(path)) ?? [];
    const hasLines = line !== undefined && side !== "old";
    const isTouched =
      path === undefined
        ? isAnswer && comment.created_at <= task.created_at
        : isRevision && inFile.some((change) => !hasLines || overlaps(change, line, end_line ?? line));
    return {
      ...comment,
      ...(hasLines && (changes ? follow(inFile, line, end_line ?? line) : NOWHERE)),
      state: isTouched && state === "open" ? "touched" : state,
    };
  });
}

/** Lines that are added just before or after the range count too: that is how "check this first" is answered. */
function overlaps({ from, removed }: LineChange, first: number, last: number): boolean {
  return removed === 0 ? from >= first && from <= last + 1 : from <= last && from + removed > first;
}

const NOWHERE = { line: undefined, end_line: undefined };

/** Where the range lies after the changes. Lines that were replaced stand for what replaced them. */
function follow(
  changes: readonly LineChange[],
  first: number,
  last: number,
): Pick<ReviewComment, "line" | "end_line"> {
  const moved = (line: number, isEnd: boolean): number => {
    const change = changes.findLast(({ from }) => from <= line);
    if (!change) return line;
    const { from, removed, to, added } = change;
    if (line >= from + removed) return line - from - removed + to + added;
    return isEnd ? to + added - 1 : to;
  };
  const [line, end] = [moved(first, false), moved(last, true)];
  return end < line ? NOWHERE : { line, end_line: end > line ? end : undefined };
}
