import type { JSX } from "preact";
import { clip, shortId } from "../../../../base/text.ts";
import type { TaskDetail } from "../../../review/detail.ts";
import { Icon } from "../../ui/icon.tsx";
import { PlaceLink, type Place } from "../../ui/place.tsx";
import { Text } from "../../ui/text.tsx";
import { useCommand } from "../command.ts";
import { showPlace } from "../places.ts";
import type { Question } from "../question.tsx";
import { AskButton } from "../questions.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { linkTo } from "../route.ts";
import { Ago } from "../time.tsx";

export type Comment = TaskDetail["comments"][number];

export function placeOfComment({ path, line, end_line, side }: Comment): Place | undefined {
  return path === undefined ? undefined : { path, line, end_line, side };
}

const QUOTED_CHARS = 300;

function deletion({ id, task_id, body }: Comment): Question {
  return {
    subject: task_id,
    title: "Delete this comment",
    confirm: "Delete",
    danger: true,
    explanation: (
      <p class="typed">
        <Text>{clip(body, QUOTED_CHARS)}</Text>
      </p>
    ),
    command: () => ({ operation: "delete_comment", comment_id: id }),
  };
}

interface CommentCardProps {
  comment: Comment;
  /** The proposal that is being read, which may be a revision of the one that was commented on. */
  taskId: string;
}

export function CommentCard({ comment, taskId }: CommentCardProps): JSX.Element {
  const { id, task_id, body, state, created_at } = comment;
  const { run, busy, error } = useCommand();
  const place = placeOfComment(comment);
  const isInherited = task_id !== taskId;
  const resolved = state === "resolved";
  return (
    <article class={`comment ${state}`}>
      <Icon name={resolved ? "check" : "comment"} />
      <header>
        {place ? <PlaceLink place={place} onShow={showPlace} /> : <span>The whole proposal</span>}
        <Ago at={created_at} />
        {isInherited && (
          <a href={linkTo({ task: task_id })}>
            on <code>{shortId(task_id)}</code>
          </a>
        )}
        {comment.changed_since && <span class="badge quiet">changed since</span>}
        {state !== "closed" && (
          <span class="buttons">
            <AskButton label="Delete" look="small plain" question={deletion(comment)} />
            <button
              type="button"
              class="button small plain"
              disabled={busy}
              onClick={() => void run({ operation: "resolve_comment", comment_id: id, resolved: !resolved })}
            >
              {resolved ? "Reopen" : "Resolve"}
            </button>
          </span>
        )}
      </header>
      <p class="typed">
        <Text>{body}</Text>
      </p>
      {error && <RefusalNotice error={error} />}
    </article>
  );
}
