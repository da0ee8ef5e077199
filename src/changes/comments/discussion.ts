import * as z from "zod";
import { debug } from "../../base/debug.ts";
import { type CommentRow, commentsOfChange } from "../../base/db/comments.ts";
import { findOutline, workOf, type ProposalOutline } from "../../base/db/proposals.ts";
import { findTask } from "../../base/db/tasks.ts";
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
  /** A later revision has changed these lines. The comment is open all the same, until a person resolves it. */
  changed_since: z.literal(true).optional(),
});

export const commentSchema = openCommentSchema.extend({
  id: z.string(),
  /** The revision that it was written on. Its lines are numbered as this one has them. */
  task_id: z.string(),
  author: z.string(),
  created_at: z.number(),
  /** It is `closed` on a revision that is committed or discarded. */
  state: z.enum(["open", "resolved", "closed"]),
});

export type OpenComment = z.infer<typeof openCommentSchema>;
export type ReviewComment = z.infer<typeof commentSchema>;

/** The comments of a proposal's change, each followed to its place in this revision. */
export async function commentsOn(context: Context, taskId: string): Promise<ReviewComment[]> {
  const { db } = context;
  const all = commentsOfChange(db, taskId).map(toComment);
  const shown = findOutline(db, taskId);
  if (!shown) return [];
  const followed = new Map<string, ReviewComment>();
  for (const id of new Set(all.map(({ task_id }) => task_id))) {
    const written = id === taskId ? undefined : findOutline(db, id);
    const onLines = all.filter(
      ({ task_id, line, side }) => task_id === id && line !== undefined && side !== "old",
    );
    for (const comment of written ? await carryOver(context, onLines, written, shown) : [])
      followed.set(comment.id, comment);
  }
  const isClosed = !allows(shown.state, "comment");
  return all.map((comment) => ({
    ...(followed.get(comment.id) ?? comment),
    state: isClosed && comment.state === "open" ? "closed" : comment.state,
  }));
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

/** A rebase only moves lines: what differs there is someone else's work, and answers no comment. */
async function carryOver(
  { db, stateDir }: Context,
  onLines: ReviewComment[],
  written: ProposalOutline,
  shown: ProposalOutline,
): Promise<ReviewComment[]> {
  const paths = [...new Set(onLines.flatMap(({ path }) => path ?? []))];
  const store = storeTarget(repositoryHome(stateDir, findTask(db, shown.task_id)?.root ?? ""));
  const changes = await changedLines(store, written.tree, shown.tree, paths).catch((error: unknown) =>
    debug("Comments could not be followed", error),
  );
  const isLaterWork = workOf(shown) > workOf(written);
  return onLines.map((comment) => {
    const { path = "", line = 0, end_line = line } = comment;
    const inFile = changes?.get(path) ?? [];
    const isChanged = isLaterWork && inFile.some((change) => overlaps(change, line, end_line));
    return {
      ...comment,
      ...(changes ? follow(inFile, line, end_line) : NOWHERE),
      ...(isChanged && { changed_since: true }),
    };
  });
}

/** Lines that are only added count if they lie inside the range. */
function overlaps({ from, removed }: LineChange, first: number, last: number): boolean {
  return from <= last && from + removed > first;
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
