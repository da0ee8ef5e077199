import type { JSX } from "preact";
import type { Inbox } from "../../../operations/view/inbox.ts";
import { RequestItem, TaskItem } from "./inbox-items.tsx";
import type { Route } from "./route.ts";

const GROUPS = [
  ["waiting", "Waiting for you"],
  ["running", "Running"],
  ["done", "Done"],
] as const;

interface InboxListProps {
  inbox: Inbox;
  route: Route;
  searching: boolean;
}

export function InboxList({ inbox, route, searching }: InboxListProps): JSX.Element {
  const named = new Set(inbox.tasks.map(({ workspace_id }) => workspace_id)).size > 1;
  const groups = GROUPS.map(([group, heading]) => {
    const requests = {
      waiting: inbox.requests.map((request) => ({
        ...request,
        request_id: request.id,
        status: "pending" as const,
      })),
      running: [],
      done: searching ? [] : inbox.settled_requests,
    }[group];
    const items = [
      ...requests.map((request) => (
        <RequestItem key={request.request_id} request={request} open={route.request === request.request_id} />
      )),
      ...inbox.tasks
        .filter((task) => task.group === group)
        .map((task) => (
          <TaskItem key={task.task_id} task={task} open={route.task === task.task_id} named={named} />
        )),
    ];
    if (items.length === 0 && group !== "waiting") return null;
    return (
      <section key={group} aria-label={heading}>
        <h2>
          {heading} <span class="tally">{items.length}</span>
        </h2>
        {items.length > 0 ? items : <p class="muted aside">{searching ? "No match." : "Nothing."}</p>}
      </section>
    );
  });
  return (
    <div class="groups">
      {groups}
      {inbox.more && <p class="muted aside">Search to find older tasks.</p>}
    </div>
  );
}
