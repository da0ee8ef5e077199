import type { JSX } from "preact";
import type { TaskDetail } from "../../../review/detail.ts";
import { Disclosure } from "../../ui/disclosure.tsx";
import { Text } from "../../ui/text.tsx";
import { Notice } from "../notices.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { useLive } from "../watch.ts";
import { RequestPanel } from "./panel.tsx";
import { requestTitle } from "./words.ts";

/** A request that is about no task, in whatever state it is. */
export function RequestPage({ id }: { id: string }): JSX.Element | null {
  const { data: request, error } = useLive("request", id);
  if (!request) return error ? <RefusalNotice error={error} /> : null;
  return (
    <>
      <header class="heading">
        <h1>{requestTitle(request)}</h1>
      </header>
      <RequestPanel key={request.status} request={request} />
    </>
  );
}

interface TaskRequestsProps {
  task: TaskDetail;
  held: boolean;
}

/** The requests that wait for an answer. */
export function PendingRequests({ task, held }: TaskRequestsProps): JSX.Element {
  const pending = task.request_history.filter(({ status }) => status === "pending");
  return (
    <>
      {pending.map((request) => (
        <RequestPanel key={request.request_id} request={request} held={held} proposal={task.proposal} />
      ))}
    </>
  );
}

/** Every open request and the standing rejection are in view, and so is a last request that lapsed. */
export function TaskRequests({
  task,
  held,
  answersLast,
}: TaskRequestsProps & {
  /** The pending ones are only announced. On a phone, an Approve above the diff would be pressed before it is seen. */
  answersLast: boolean;
}): JSX.Element {
  const { request_history: all, answer } = task;
  const current = all.filter(
    ({ status, lapse }, index) =>
      status === "pending" ||
      status === "approved" ||
      (index === all.length - 1 && lapse !== undefined && lapse !== "overtaken"),
  );
  const earlier = all.filter((request) => !current.includes(request));
  return (
    <>
      {answer?.outcome === "rejected" && (
        <Notice tone={answer.revised ? "quiet" : "bad"} icon="cross">
          <strong>
            You rejected {answer.revised ? `revision ${answer.revision}` : `the ${answer.action}`}.
          </strong>{" "}
          <span class="typed">
            <Text>{answer.comment ?? ""}</Text>
          </span>
        </Notice>
      )}
      {current.map((request) =>
        answersLast && request.status === "pending" ? (
          <Notice key={request.request_id} tone="warn" icon="person">
            <strong>Your approval of the {request.action} is needed.</strong> You can answer below the
            changes.
          </Notice>
        ) : (
          <RequestPanel
            key={request.request_id + request.status}
            request={request}
            held={held}
            proposal={task.proposal}
          />
        ),
      )}
      {earlier.length > 0 && (
        <div class="earlier">
          <Disclosure label={`Earlier requests (${earlier.length})`}>
            {earlier.map((request) => (
              <RequestPanel key={request.request_id} request={request} />
            ))}
          </Disclosure>
        </div>
      )}
    </>
  );
}
