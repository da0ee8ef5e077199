import type { JSX } from "preact";
import { plural, shortId } from "../../../base/text.ts";
import type { InboxTask } from "../../../operations/view/inbox.ts";
import type { RequestView } from "../../../operations/view/requests.ts";
import { Badge, Counts, ExitBadge, TaskIcon, workState } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";
import { lookOf, requestTitle } from "./requests/words.ts";
import { linkTo } from "./route.ts";
import { Ago } from "./time.tsx";

interface RequestItemProps {
  request: Pick<RequestView, "request_id" | "action" | "root" | "status"> & { created_at: number | string };
  open: boolean;
}

export function RequestItem({ request, open }: RequestItemProps): JSX.Element {
  const [tone, icon, word] = lookOf(request);
  return (
    <a class="item" href={linkTo({ request: request.request_id })} aria-current={open}>
      <span class={`state-icon ${tone}`}>
        <Icon name={icon} />
      </span>
      <span class="title">{requestTitle(request)}</span>
      <span class="facts">
        <span class="workspace">
          <Text>{request.root.split(/[\\/]/).at(-1) ?? ""}</Text>
        </span>
        <Ago at={request.created_at} />
      </span>
      <span class="tags">
        <span class={`badge ${tone}`}>{request.status === "pending" ? `${request.action}?` : word}</span>
      </span>
    </a>
  );
}

/** About what a row has room for on one line. */
const PATH_CHARS = 32;

/** A row cuts its title at the end, where a path has its file's name. So a long path loses its first folders. */
function shortenPaths(title: string): string {
  return title.replace(/\S+/g, (word) => {
    if (word.length <= PATH_CHARS || !word.includes("/")) return word;
    const cut = word.indexOf("/", word.length - PATH_CHARS);
    return `…${word.slice(cut < 0 ? word.lastIndexOf("/") : cut)}`;
  });
}

interface TaskItemProps {
  task: InboxTask;
  open: boolean;
  /** Whether to name its workspace, which tells nothing where there is only one. */
  named: boolean;
}

export function TaskItem({ task, open, named }: TaskItemProps): JSX.Element {
  const { task_id, title, proposal_state, size, asks, approved, base_moved, comment_count, exit_code } = task;
  const { revision = 1, verdict_summary, outdated_verdict } = task;
  const undecided = task.rejected ? "rejected" : task.revised ? "revised" : undefined;
  const state = proposal_state === "proposed" ? undecided : (proposal_state ?? workState(task));
  return (
    <a class="item" href={linkTo({ task: task_id })} aria-current={open} title={title}>
      <TaskIcon task={task} />
      <span class="title">
        <Text>{shortenPaths(title)}</Text>
      </span>
      <span class="facts">
        <code>{shortId(task_id)}</code>
        {revision > 1 && <span title={`Revision ${revision}`}>r{revision}</span>}
        {size && (
          <span title={plural(size.files, "file")}>
            <Counts {...size} />
          </span>
        )}
        <Ago at={task.created_at} />
      </span>
      {verdict_summary?.includes("·") && <span class="verdict">{verdict_summary}</span>}
      <span class="tags">
        {asks && <span class="badge warn">{asks}?</span>}
        {approved && !task.attempt_failed && <span class="badge good">{approved} approved</span>}
        {task.attempt_failed && <span class="badge bad">{approved} failed</span>}
        {outdated_verdict && (
          <span class={`badge ${outdated_verdict === "FAIL" ? "bad" : "quiet"}`}>
            outdated {outdated_verdict}
          </span>
        )}
        {!asks && state && state !== "ran" && task.group !== "running" && <Badge state={state} />}
        {task.applied_task_id && !task.revised && <span class="badge quiet">earlier one applied</span>}
        {exit_code !== undefined && <ExitBadge code={exit_code} />}
        {base_moved && task.group !== "done" && <span class="badge warn">HEAD moved</span>}
        {comment_count > 0 && (
          <span class="badge quiet" title={plural(comment_count, "open comment")}>
            <Icon name="comment" /> {comment_count}
          </span>
        )}
        {named && (
          <span class="workspace">
            <Text>{task.workspace_name}</Text>
          </span>
        )}
      </span>
    </a>
  );
}
