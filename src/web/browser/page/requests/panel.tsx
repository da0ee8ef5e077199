import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { visibleJson } from "../../../../base/visible.ts";
import type { RequestView } from "../../../../operations/view/requests.ts";
import type { ProposalDetail } from "../../../review/detail.ts";
import { Summary } from "../../ui/evidence.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Prose, Text } from "../../ui/text.tsx";
import { useCommand } from "../command.ts";
import { Undoes } from "../effects.tsx";
import { COMMENT_FIELD } from "../proposal-questions.tsx";
import type { Question } from "../question.tsx";
import { AskButton } from "../questions.tsx";
import { WayOn } from "../rebase.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { Ago } from "../time.tsx";
import { describeRequest, lookOf } from "./words.ts";
import { plural } from "../../../../base/text.ts";

/** A request arrives by itself, so its Approve button may appear under a click that was meant for another. */
const SETTLE_MS = 600;

/** A value in full. In JSON, a list of words such as an argv stays on one line. */
function spell(value: unknown): string {
  if (typeof value === "string") return value;
  return visibleJson(value).replace(
    /\[\n\s*((?:".*",?\n\s*)+)\]/g,
    (_, words: string) => `[${words.trim().replace(/\n\s*/g, " ")}]`,
  );
}

function rejection({ request_id: id, task_id, action }: RequestView): Question {
  return {
    subject: task_id ?? id,
    title: `Reject this ${action}`,
    confirm: "Reject",
    danger: true,
    explanation: (
      <p>
        The model gets your answer
        {task_id && " with the open comments, and no approval of this proposal stays valid"}.
      </p>
    ),
    fields: [COMMENT_FIELD],
    command: (typed) => ({ operation: "reject_request", request_id: id, comment: typed(COMMENT_FIELD.name) }),
  };
}

interface RequestPanelProps {
  request: RequestView;
  /** Parts of the proposal are unticked, so an approval of the whole is not what the reader means. */
  held?: boolean;
  proposal?: ProposalDetail;
}

/** Every field that the approval is bound to is shown, whatever the action. */
export function RequestPanel({ request, held, proposal }: RequestPanelProps): JSX.Element {
  const {
    request_id: id,
    status,
    action,
    client,
    root,
    task_id,
    content,
    comment,
    obstacle,
    failed_attempt,
  } = request;
  const hindrance = obstacle ?? failed_attempt?.error;
  const { run, busy, error } = useCommand();
  const [settled, setSettled] = useState(false);
  useEffect(() => {
    const timer = window.setTimeout(() => setSettled(true), SETTLE_MS);
    return () => window.clearTimeout(timer);
  }, []);
  const [tone, icon] = lookOf(request);
  const [headline, consequence] = describeRequest(request);
  const isOpen = status === "pending" || status === "approved";
  const { despite_failure, owner_steps, ...bound } = content;
  const fields = Object.entries(task_id ? bound : { repository: root, ...bound });
  return (
    <section class={`notice request ${tone}`} aria-label={`${action} request`}>
      <header>
        <span class="state-icon">
          <Icon name={icon} />
        </span>
        <p>
          <strong>
            {status === "pending" && (
              <bdi>
                <Text>{`${client} `}</Text>
              </bdi>
            )}
            {headline}
          </strong>{" "}
          {consequence}
          {comment && (
            <span class="typed">
              <Text>{comment}</Text>
            </span>
          )}
        </p>
        <span class="muted">
          <Ago at={request.created_at} />
        </span>
        {status === "approved" && (
          <button
            type="button"
            class="button"
            disabled={busy || !settled}
            onClick={() => void run({ operation: "withdraw_approval", request_id: id })}
          >
            Withdraw
          </button>
        )}
        {status === "pending" && (
          <div class="buttons">
            <AskButton label="Reject" shortcut="r" question={rejection(request)} />
            <button
              type="button"
              class="button primary"
              disabled={busy || !settled || held === true || obstacle !== undefined}
              onClick={() => void run({ operation: "approve_request", request_id: id })}
            >
              {despite_failure ? "Approve anyway" : "Approve"}
            </button>
          </div>
        )}
      </header>
      {isOpen && <Summary validation={proposal?.validation} />}
      {isOpen && despite_failure === true && (
        <p class="obstacle">
          <strong>Its validation is a FAIL.</strong> Approving writes it all the same.
        </p>
      )}
      {isOpen && typeof owner_steps === "number" && (
        <p class="obstacle">
          <strong>It has {plural(owner_steps, "step")} that only you can make.</strong> They are listed above
          the diff.
        </p>
      )}
      {isOpen && action === "APPLY" && proposal && <Undoes proposal={proposal} />}
      {failed_attempt && (
        <p class="obstacle typed">
          <strong>The last attempt failed.</strong>{" "}
          <Prose>{`${failed_attempt.error.message} ${obstacle ? "" : failed_attempt.error.hint}`}</Prose>
        </p>
      )}
      {obstacle && (
        <p class="obstacle">
          <strong>It would be refused.</strong>{" "}
          <Prose>
            {obstacle.message === failed_attempt?.error.message
              ? obstacle.hint
              : `${obstacle.message} ${obstacle.hint}`}
          </Prose>
        </p>
      )}
      {isOpen && task_id && hindrance && <WayOn id={task_id} error={hindrance} />}
      <dl>
        {fields
          .filter(([name]) => isOpen || (name !== "base" && name !== "tree"))
          .map(([name, value]) => (
            <>
              <dt>{name}</dt>
              <dd>
                <pre class={name === "message" || name === "profile" ? "output" : undefined}>
                  <Text>{spell(value ?? "none")}</Text>
                </pre>
              </dd>
            </>
          ))}
      </dl>
      {error && <RefusalNotice error={error} />}
    </section>
  );
}
