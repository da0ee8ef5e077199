import { plural, shortId } from "../../../base/text.ts";
import type { PageCommand } from "../../review/api.ts";
import type { ProposalDetail, TaskDetail } from "../../review/detail.ts";
import { Badge } from "../ui/badge.tsx";
import { Summary } from "../ui/evidence.tsx";
import { verdictWord } from "../ui/steps.tsx";
import { Text } from "../ui/text.tsx";
import { Uncommitted } from "../ui/uncommitted.tsx";
import { actionOf } from "./command.ts";
import { Undoes } from "./effects.tsx";
import type { Field, Question } from "./question.tsx";
import { OwnerSteps } from "../ui/owner-steps.tsx";

export const COMMENT_FIELD: Field = { name: "rejection", label: "Comment for the model (optional)" };

type Asked = "apply" | "commit" | "commit_to_branch" | "revert" | "reject" | "discard";

/** What each of a proposal's buttons asks. */
export function questionsFor(task: TaskDetail, proposal: ProposalDetail): Record<Asked, Question> {
  const { id } = task;
  const about = (verb: string): Pick<Question, "subject" | "title"> => ({
    subject: id,
    title: `${verb} ${shortId(id)}`,
  });
  const withSteps = (count: number): string =>
    [
      (count > 0 || !proposal.owner_steps) && plural(count, "file"),
      proposal.owner_steps && plural(proposal.owner_steps.length, "step"),
    ]
      .filter(Boolean)
      .join(" and ");
  const { file_count, added_count, commit_count, owner_steps = [] } = proposal;
  const undoing = new Intl.ListFormat("en").format([
    ...(file_count > added_count ? [`restores ${plural(file_count - added_count, "file")}`] : []),
    ...(added_count > 0 ? [`deletes ${plural(added_count, "new file")}`] : []),
    ...(owner_steps.length > 0 ? [`undoes ${plural(owner_steps.length, "step")}`] : []),
  ]);
  const open = task.comments.filter(({ state }) => state === "open").length;
  const place = (
    <strong>
      <Text>{task.workspace_name}</Text>
    </strong>
  );
  const standing = (
    <>
      <p class="badges">
        <Badge state={verdictWord(proposal.validation)} />
        {proposal.warnings.length > 0 && (
          <span class="badge warn">{plural(proposal.warnings.length, "warning")}</span>
        )}
        {open > 0 && <span class="badge warn">{plural(open, "open comment")}</span>}
      </p>
      <Summary validation={proposal.validation} />
    </>
  );
  const despite_failure = proposal.standing_fail !== undefined;
  const goAhead = (word: string): Pick<Question, "confirm" | "danger"> =>
    despite_failure ? { confirm: `${word} anyway`, danger: true } : { confirm: word };
  const failed = despite_failure && (
    <p class="notice bad">
      <strong>{proposal.standing_fail}</strong> Go ahead only if you want it all the same.
    </p>
  );
  const steps = (
    <>
      {proposal.owner_steps && <OwnerSteps steps={proposal.owner_steps} />}
      {proposal.warnings
        .filter(({ rule }) => rule === "command_left_out")
        .map(({ message }) => (
          <p class="notice warn">
            <Text>{message}</Text>
          </p>
        ))}
    </>
  );
  const owned = proposal.uncommitted && <Uncommitted files={proposal.uncommitted} />;
  const message: Field = {
    name: "message",
    label: "Commit message",
    initial: proposal.default_message,
    required: true,
  };
  const commit = (action: "commit" | "commit_to_branch", typed: string, branch?: string): PageCommand => {
    const include_uncommitted = actionOf(task, action)?.arguments["include_uncommitted"] === true;
    return {
      operation: "commit_controlled_patch",
      patch_task_id: id,
      message: typed,
      branch,
      include_uncommitted,
      despite_failure,
      confirmation: "COMMIT",
    };
  };
  const suggested = actionOf(task, "commit_to_branch")?.arguments["branch"] as string | undefined;
  return {
    apply: {
      ...about("Apply"),
      ...goAhead("APPLY"),
      explanation: (
        <>
          <p>
            This writes {withSteps(file_count)} in {place}. Nothing is staged or committed, and you can revert
            it.
          </p>
          <Undoes proposal={proposal} />
          {standing}
          {steps}
          {failed}
        </>
      ),
      command: () => ({
        operation: "apply_controlled_patch",
        patch_task_id: id,
        despite_failure,
        confirmation: "APPLY",
      }),
    },
    commit: {
      ...about("Commit"),
      ...goAhead("COMMIT"),
      explanation: (
        <>
          <p>
            This makes one commit of {withSteps(commit_count)} in {place}, with your git identity. Nothing is
            pushed.
          </p>
          {standing}
          {failed}
          {owned}
        </>
      ),
      fields: [message],
      command: (typed) => commit("commit", typed("message")),
    },
    commit_to_branch: {
      ...about("Commit"),
      ...goAhead("COMMIT"),
      explanation: (
        <>
          <p>
            This makes one commit of {withSteps(commit_count)} on a branch of its own in {place}. Your files,
            your index and HEAD stay as they are.
          </p>
          {standing}
          {steps}
          {failed}
          {owned}
        </>
      ),
      fields: [
        message,
        { name: "branch", label: "Branch", initial: suggested, required: true, oneLine: true },
      ],
      command: (typed) => commit("commit_to_branch", typed("message"), typed("branch").trim()),
    },
    revert: {
      ...about("Revert"),
      confirm: "REVERT",
      explanation: (
        <p>
          This {undoing || "restores the files"} in {place}, so that all is exactly as before the APPLY.
        </p>
      ),
      command: () => ({ operation: "revert_controlled_patch", patch_task_id: id, confirmation: "REVERT" }),
    },
    reject: {
      ...about("Reject"),
      confirm: "Reject",
      danger: true,
      explanation: (
        <p>
          The model gets your answer{open > 0 && ` and ${plural(open, "open comment")}`}, and can revise the
          proposal. No approval of it stays valid.
        </p>
      ),
      fields: [COMMENT_FIELD],
      command: (typed) => ({
        operation: "reject_proposal",
        patch_task_id: id,
        comment: typed(COMMENT_FIELD.name),
      }),
    },
    discard: {
      ...about("Discard"),
      confirm: "Discard",
      danger: true,
      explanation: (
        <p>
          This closes the proposal for good.{" "}
          {proposal.state === "applied"
            ? "Your files stay as they are, and it can no longer be reverted."
            : "Nobody can apply it then, and no file changes."}
        </p>
      ),
      command: () => ({ operation: "control_task", task_id: id, action: "discard" }),
    },
  };
}
