import { randomUUID } from "node:crypto";
import { PatchgateError, type Hint } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { countLineEnds, plural } from "../../base/text.ts";
import { type CommentRow, comments, commentsOfChange, commentsStartingWith } from "../../base/db/comments.ts";
import type { Database } from "../../base/db/database.ts";
import { updateTask } from "../../base/db/tasks.ts";
import { openObjects } from "../../base/git/objects.ts";
import { withoutDotSlash } from "../../patch/path-rules.ts";
import { enterProposal, enterTask, type EnteredProposal } from "../proposals/enter.ts";
import { requireAllowed } from "../proposals/transitions.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";

const MAX_BODY_CHARS = 4000;
const MAX_COMMENTS = 200;

interface NewComment {
  body: string;
  path?: string;
  line?: number;
  end_line?: number;
  side?: CommentRow["side"];
}

/** A comment on the whole proposal, on one of its files, or on lines that the file has. */
export async function addComment(
  context: Context,
  taskId: string,
  author: string,
  given: NewComment,
): Promise<CommentRow> {
  const { db } = context;
  const entered = await enterProposal(context, taskId);
  requireAllowed(entered.proposal, "comment");
  const comment = { ...given, body: cleanBody(given.body), path: given.path && withoutDotSlash(given.path) };
  await requirePlace(context, entered, comment);
  if (commentsOfChange(db, taskId).length >= MAX_COMMENTS) {
    const message = `The change of proposal ${taskId} has ${MAX_COMMENTS} comments, which is the limit.`;
    throw new PatchgateError("LIMIT_EXCEEDED", message, "Delete some that are resolved.");
  }
  return insertComment(db, taskId, author, comment);
}

/** Keeps a text of any length, in as many comments as it takes. */
export function insertLongComment(db: Database, taskId: string, author: string, text: string): void {
  for (const [body] of text.matchAll(new RegExp(`.{1,${MAX_BODY_CHARS}}`, "gsu")))
    insertComment(db, taskId, author, { body });
}

function insertComment(
  db: Database,
  task_id: string,
  author: string,
  { body, path, line, end_line, side = "new" }: NewComment,
): CommentRow {
  const row: CommentRow = {
    id: randomUUID(),
    task_id,
    body,
    path: path ?? null,
    line: line ?? null,
    end_line: end_line === undefined || end_line === line ? null : end_line,
    side,
    author,
    created_at: Date.now(),
    resolved: false,
  };
  db.transaction(() => {
    comments.insert(db, row);
    // A proposal that is still being discussed is not pruned.
    updateTask(db, task_id);
  });
  return row;
}

/** The one comment whose id begins with `start`, if its repository is a workspace here. */
export async function enterComment(context: Context, start: string): Promise<CommentRow> {
  const [only, ...others] = commentsStartingWith(context.db, start.trim().toLowerCase());
  if (!only || others.length > 0) {
    const message = `${only ? "More than one" : "No"} comment has the id ${JSON.stringify(start.slice(0, 100))}.`;
    throw invalid(message, operationStep("task_result", {}, "see a proposal's comments"));
  }
  await enterTask(context, only.task_id);
  return only;
}

function cleanBody(raw: string): string {
  const body = raw.replaceAll("\r\n", "\n").trim().toWellFormed();
  if (body === "" || body.includes("\0"))
    throw invalid("The comment is empty, or holds a NUL character.", "Say what should change.");
  if (body.length <= MAX_BODY_CHARS) return body;
  const message = `The comment has ${body.length} characters, and the limit is ${MAX_BODY_CHARS}.`;
  throw new PatchgateError("LIMIT_EXCEEDED", message, "Shorten it, or split it into several.");
}

async function requirePlace(
  context: Context,
  { workspace, proposal }: EnteredProposal,
  { path, line, end_line, side }: NewComment,
): Promise<void> {
  if (line === undefined && (end_line !== undefined || side === "old"))
    throw invalid("The comment has no first line.", "Name the line that it is about.");
  if (path === undefined) {
    if (line === undefined) return;
    throw invalid("The comment has a line, but no file.", "Name the file too.");
  }
  const file = proposal.files.find((changed) => changed.path === path);
  if (!file) {
    const message = `Proposal ${proposal.task_id} does not change ${JSON.stringify(path.slice(0, 200))}.`;
    throw invalid(message, `It changes ${nameSome(proposal.files.map((changed) => changed.path))}.`);
  }
  if (line === undefined) return;
  const last = end_line ?? line;
  if (last < line) throw invalid(`The lines ${line}-${last} run backwards.`, "Give the first line first.");
  const oid = side === "old" ? file.before : file.after;
  using objects = openObjects(await storeOf(context, workspace));
  const text = oid === null ? "" : (await objects.blob(oid)).toString("latin1");
  const count = countLineEnds(text) + Number(text !== "" && !text.endsWith("\n"));
  if (last <= count) return;
  const version = side === "old" ? "before" : "after";
  throw invalid(
    `${path} has ${plural(count, "line")} ${version} the change, so no line ${last}.`,
    "Name a line of the diff.",
  );
}

function invalid(message: string, hint: Hint): PatchgateError {
  return new PatchgateError("INVALID_ARGUMENT", message, hint);
}
