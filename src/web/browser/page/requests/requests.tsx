import type { JSX } from "preact";
import type { TaskDetail } from "../../../review/detail.ts";
import { Disclosure } from "../../ui/disclosure.tsx";
import { Text } from "../../ui/text.tsx";
import { useRead } from "../client.ts";
import { Notice } from "../notices.tsx";
import { RefusalNotice } from "../refusal.tsx";
import { RequestPanel } from "./panel.tsx";
import { requestTitle } from "./words.ts";

/** A request that is about no task, in whatever state it is. */
export function RequestPage({ id }: { id: string }): JSX.Element | null {
  const { data: request, error } = useRead("request", id, "poll");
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

/** Every open request and the standing rejection are in view, and so is a last request that ran out of time. */
export function TaskRequests({ task, held }: { task: TaskDetail; held: boolean }): JSX.Element {
  const { request_history: all, answer } = task;
  const current = all.filter(
    ({ status, lapse }, index) =>
      status === "pending" ||
      status === "approved" ||
      (index === all.length - 1 && (lapse === "unused" || lapse === "unanswered")),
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
      {current.map((request) => (
        <RequestPanel
          key={request.request_id + request.status}
          request={request}
          held={held}
          validation={task.proposal?.validation}
        />
      ))}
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
