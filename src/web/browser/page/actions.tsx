import type { JSX } from "preact";
import { shortId } from "../../../base/text.ts";
import type { TaskDetail } from "../../review/detail.ts";
import { actionOf } from "./command.ts";
import { questionsFor } from "./proposal-questions.tsx";
import type { Question } from "./question.tsx";
import { AskButton } from "./questions.tsx";

/** The buttons for the task's actions. The workflows check everything again. */
export function Actions({ task, held }: { task: TaskDetail; held: boolean }): JSX.Element | null {
  const { id, proposal, requests } = task;
  if (actionOf(task, "wait")) {
    const stop: Question = {
      subject: id,
      title: `Stop ${shortId(id)}`,
      confirm: "Stop",
      danger: true,
      explanation: <p>This interrupts the work. Your repository is not touched.</p>,
      command: () => ({ operation: "control_task", task_id: id, action: "interrupt" }),
    };
    return <AskButton label="Stop" question={stop} />;
  }
  if (!proposal || proposal.state === "discarded") return null;
  if (proposal.state === "committed" && !actionOf(task, "revert")) return null;

  const questions = questionsFor(task, proposal);
  // A pending request's own buttons come first, and a FAIL invites no click.
  const asked = requests.length > 0;
  const main = asked || proposal.standing_fail ? "" : "primary";
  const button = (name: keyof typeof questions, label: string, look = "", shortcut?: string): JSX.Element => (
    <AskButton
      key={name}
      {...{ label, look, shortcut }}
      question={questions[name]}
      disabled={!actionOf(task, name) || (held && name !== "discard" && name !== "reject")}
    />
  );
  return (
    <div class="buttons">
      {actionOf(task, "discard") && button("discard", "Discard", "plain")}
      {!asked && actionOf(task, "reject") && button("reject", "Reject", "", "r")}
      {actionOf(task, "commit_to_branch") && button("commit_to_branch", "Commit to a branch", "", "b")}
      {proposal.state === "applied"
        ? [button("revert", "Revert", "", "u"), button("commit", "Commit", main, "c")]
        : actionOf(task, "revert")
          ? button("revert", "Revert", main, "u")
          : button("apply", "Apply", main, "a")}
    </div>
  );
}
