import type { ReviewComment } from "../changes/comments/discussion.ts";
import { placeOf } from "../base/comment-place.ts";
import { shortId } from "../base/text.ts";
import { spellBytes } from "../base/utf8.ts";
import { Terminal } from "./context.ts";
import { noteActions } from "./next-step.ts";
import { printAgent } from "./present-agent.ts";
import { printCommandEnd } from "./present-command.ts";
import { badge, indent, printDiff, printError, printSummary, printValidation } from "./present.ts";
import { note, print } from "./terminal.ts";

/** The terminal has no size limit, so this shows the whole of what a tool pages. */
export async function printTask(terminal: Terminal, task_id: string): Promise<void> {
  const task = await terminal.call("read_task", { task_id, wait_seconds: 0 });
  const { proposal } = task;
  print(["bold", task.id], "  ", badge(proposal?.state ?? task.state), ["dim", `  ${task.kind}`]);
  if (task.kind !== "submit" || proposal?.default_message !== undefined) print(task.title);
  if (task.parent_id) print(["dim", `parent ${task.parent_id}`]);
  if (task.agent) printAgent(task.agent);
  if (task.error) printError(task.error);
  if (task.kind === "job") await printLog(terminal, task.id);
  if (task.command) printCommandEnd(task.command);
  if (task.validation) printValidation(task.validation);
  if (!proposal) return;

  print(["dim", `change ${proposal.change_id}, revision ${proposal.revision}`]);
  print(["dim", `base   ${proposal.base ?? "unborn"}`]);
  if (proposal.committed) print(["dim", `commit ${proposal.committed.commit_sha}`]);
  if (proposal.superseded_by) print(["dim", `superseded by ${proposal.superseded_by}`]);
  printSummary(proposal);
  if (proposal.validation) printValidation(proposal.validation);
  const attempt = proposal.latest_attempt;
  if (attempt?.ready)
    print(["dim", "A later run decided nothing: "], badge(attempt.status), ` ${attempt.reason}`);
  const { answer } = task;
  if (answer?.revised) print(["dim", `A person rejected revision ${answer.revision}.`]);
  else if (answer) print(["bold", `A person ${answer.outcome} the ${answer.action}.`]);
  if (answer?.failure) print(["yellow", `The last attempt failed. ${answer.failure}`]);
  printComments(task.comments);
  print();
  printDiff(spellBytes((await terminal.call("read_diff", { task_id: task.id })).diff));
  noteActions(task, { diffShown: true });
}

export function printComments(comments: readonly ReviewComment[]): void {
  for (const comment of comments) {
    const place =
      ` ${comment.state}${comment.changed_since ? ", changed since" : ""}, on ${placeOf(comment)}`.replaceAll(
        "\n",
        "^J",
      );
    print("Comment ", ["bold", shortId(comment.id)], comment.state === "open" ? place : ["dim", place]);
    print(indent(comment.body));
  }
}

export async function printLog(terminal: Terminal, task_id: string, query?: string): Promise<void> {
  const { output = "" } = await terminal.call("task_result", {
    task_id,
    view: "log",
    query,
    wait_seconds: 0,
  });
  const log = output.replaceAll("\r\n", "\n").trimEnd();
  if (log) print(log);
  else
    note(query === undefined ? "Nothing has run, so there is no log." : "No line of the log has that text.");
}
