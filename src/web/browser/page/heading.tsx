import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { shortId } from "../../../base/text.ts";
import type { TaskDetail } from "../../review/detail.ts";
import { Badge, TaskIcon, workState } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { PathText, Text } from "../ui/text.tsx";
import { Actions } from "./actions.tsx";
import { linkTo } from "./route.ts";
import { Ago } from "./time.tsx";

const KINDS: Record<TaskDetail["kind"], string> = {
  submit: "submitted",
  rebase: "rebased",
  generate: "generated",
  refine: "refined",
  run_task: "asked",
  job: "started",
  validation: "started",
};

export function Heading({ task, held }: { task: TaskDetail; held: boolean }): JSX.Element {
  return (
    <header class="heading">
      <Title text={task.title} />
      <Actions task={task} held={held} />
      <Facts task={task} />
    </header>
  );
}

const TITLE_CHARS = 160;

/** An instruction can be pages long. Its first line is the heading, and the whole is one click away. */
function Title({ text }: { text: string }): JSX.Element {
  const [open, setOpen] = useState(false);
  const heading = text.trim().split("\n", 1).join().slice(0, TITLE_CHARS).toWellFormed();
  return (
    <div class="title">
      <h1>
        <PathText>{heading}</PathText>{" "}
        {heading !== text.trim() && (
          <button
            type="button"
            class="button small"
            aria-label="Whole request"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          >
            …
          </button>
        )}
      </h1>
      {open && (
        <pre class="output">
          <Text>{text}</Text>
        </pre>
      )}
    </div>
  );
}

function Facts({ task }: { task: TaskDetail }): JSX.Element {
  const { id, proposal } = task;
  // Commands that only ran on a proposal would crowd out its revisions.
  const lineage = task.lineage.filter(
    (member) => member.kind !== "job" || member.proposal_state !== undefined || member.task_id === id,
  );
  return (
    <div class="facts">
      <Badge state={proposal?.state ?? workState(task)} />
      <strong title={task.root}>
        <Text>{task.workspace_name}</Text>
      </strong>
      <span>
        {proposal && proposal.revision > 1 && `revision ${proposal.revision}, `}
        {KINDS[task.kind]} <Ago at={task.created_at} />
      </span>
      {proposal && (
        <span>
          on <code title={proposal.base ?? undefined}>{proposal.base?.slice(0, 7) ?? "no commit"}</code>
        </span>
      )}
      {proposal?.committed && (
        <span>
          as <code title={proposal.committed.commit_sha}>{proposal.committed.commit_sha.slice(0, 7)}</code>
        </span>
      )}
      {proposal?.committed?.branch && (
        <span>
          to{" "}
          <code>
            <Text>{proposal.committed.branch}</Text>
          </code>
        </span>
      )}
      <nav class="lineage" aria-label="Lineage">
        {lineage.map((member, index) => (
          <>
            {index > 0 && member.parent_task_id === lineage[index - 1]?.task_id && <Icon name="chevron" />}
            <a
              href={linkTo({ task: member.task_id })}
              aria-current={member.task_id === id}
              title={
                member.revision ? `Revision ${member.revision}, ${KINDS[member.kind]}` : KINDS[member.kind]
              }
            >
              {lineage.length > 1 && <TaskIcon task={member} />}
              <code>{shortId(member.task_id)}</code>
            </a>
          </>
        ))}
      </nav>
    </div>
  );
}
