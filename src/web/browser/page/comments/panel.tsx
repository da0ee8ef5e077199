import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { plural, shortId } from "../../../../base/text.ts";
import type { TaskDetail } from "../../../review/detail.ts";
import { Disclosure } from "../../ui/disclosure.tsx";
import { actionOf } from "../command.ts";
import type { Question } from "../question.tsx";
import { AskButton } from "../questions.tsx";
import { CommentCard, type Comment } from "./comment.tsx";
import { Composer } from "./composer.tsx";

function sending(id: string, open: number): Question {
  return {
    subject: id,
    title: `Send ${shortId(id)} to an agent`,
    confirm: "Send",
    explanation: (
      <p>
        A coding agent works on your {plural(open, "open comment")}, and makes a new revision. Your checkout
        is not touched.
      </p>
    ),
    fields: [
      { name: "instruction", label: "Anything else to say (optional)" },
      { name: "executor", label: "Executor (optional; by default the one that made it)", oneLine: true },
    ],
    command: (typed) => ({
      operation: "address_comments",
      patch_task_id: id,
      change_request: typed("instruction").trim() || undefined,
      executor: typed("executor").trim() || undefined,
    }),
    makesTask: true,
  };
}

export function CommentsPanel({ task }: { task: TaskDetail }): JSX.Element | null {
  const { id, comments } = task;
  const [writing, setWriting] = useState(false);
  const canComment = actionOf(task, "comment") !== undefined;
  if (!canComment && comments.length === 0) return null;

  const inState = (wanted: Comment["state"]): Comment[] => comments.filter(({ state }) => state === wanted);
  const [open, resolved] = [inState("open"), inState("resolved")];
  const changed = open.filter(({ changed_since }) => changed_since);
  const card = (comment: Comment): JSX.Element => (
    <CommentCard key={comment.id} comment={comment} taskId={id} />
  );
  const tally = [
    open.length > 0 && `${open.length} open`,
    changed.length > 0 && `${changed.length} changed since`,
  ];
  return (
    <section class="panel comments" aria-label="Comments">
      <header>
        <h2>Comments</h2>
        <span class="muted">
          {comments.length > 0
            ? tally.filter(Boolean).join(" · ")
            : "Choose a line's number to comment on it, or drag over several."}
        </span>
        <div class="buttons">
          {canComment && (
            <button
              type="button"
              class="button small"
              title="Comment on the whole proposal"
              aria-keyshortcuts="m"
              onClick={() => setWriting(true)}
            >
              Comment
            </button>
          )}
          {actionOf(task, "send_to_agent") && (
            <AskButton label="Send to agent" look="small" question={sending(id, open.length)} />
          )}
        </div>
      </header>
      {comments.filter(({ state }) => state !== "resolved").map(card)}
      {resolved.length > 0 && (
        <Disclosure label={`Resolved (${resolved.length})`}>{resolved.map(card)}</Disclosure>
      )}
      {writing && <Composer id={id} onClose={() => setWriting(false)} />}
    </section>
  );
}
