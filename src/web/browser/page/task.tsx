import type { JSX } from "preact";
import type { ProposalDetail, TaskDetail } from "../../review/detail.ts";
import { Icon } from "../ui/icon.tsx";
import { Text } from "../ui/text.tsx";
import { Uncommitted } from "../ui/uncommitted.tsx";
import { AgentPanel } from "./agent.tsx";
import { AuditPanel, lineNotes } from "./audit.tsx";
import { Changes, type ChangesProps } from "./changes/changes.tsx";
import { useSelection, type Selection } from "./changes/keep.ts";
import { useRead, type Refusal } from "./client.ts";
import { actionOf } from "./command.ts";
import { CommentsPanel } from "./comments/panel.tsx";
import { adoptDrafts } from "./drafts.ts";
import { Heading } from "./heading.tsx";
import { Images } from "./images.tsx";
import { Notices } from "./notices.tsx";
import { RefusalNotice } from "./refusal.tsx";
import { PendingRequests, TaskRequests } from "./requests/requests.tsx";
import { CommandPanel, HeadValidationPanel } from "./run-panels.tsx";
import { ValidationPanel } from "./validation.tsx";
import { StepsPanel } from "./steps.tsx";
import { useIsNarrow } from "./use-narrow.ts";
import { useLive } from "./watch.ts";

const KEEP_ALL: Selection = new Map();

export function TaskPage({ id }: { id: string }): JSX.Element | null {
  const { data: task, error } = useLive("task", id);
  if (!task) return error ? <RefusalNotice error={error} /> : null;
  adoptDrafts(task.id, task.drafts);
  return <Task task={task} error={error} />;
}

function Task({ task, error }: { task: TaskDetail; error?: Refusal }): JSX.Element {
  const [unticked, onSelect] = useSelection(task.id);
  const isNarrow = useIsNarrow();
  const selection = actionOf(task, "keep") ? unticked : KEEP_ALL;
  // A write takes the whole proposal, which is not what a reader means who has unticked a part of it.
  const held = selection.size > 0;
  const { proposal, agent, state } = task;
  const answered = agent && (state === "completed" || state === "waiting_for_supervisor_review");
  return (
    <>
      <Heading task={task} held={held} />
      {error && error.code !== "UNREACHABLE" && <RefusalNotice error={error} />}
      <TaskRequests task={task} held={held} answersLast={isNarrow} />
      {task.error && <RefusalNotice error={task.error} />}
      {proposal && <Notices task={task} proposal={proposal} />}
      {agent && <AgentPanel task={task} agent={agent} />}
      {task.command && <CommandPanel task={task} command={task.command} />}
      {task.validation && <HeadValidationPanel id={task.id} validation={task.validation} />}
      {task.images.length > 0 && <Images images={task.images} />}
      {proposal ? (
        <ProposalBody {...{ task, proposal, selection, onSelect }} />
      ) : (
        answered && <AnswerAudit id={task.id} />
      )}
      {isNarrow && <PendingRequests task={task} held={held} />}
    </>
  );
}

interface ProposalBodyProps extends Omit<ChangesProps, "notes"> {
  proposal: ProposalDetail;
}

function ProposalBody({ proposal, ...changes }: ProposalBodyProps): JSX.Element {
  const { task } = changes;
  const { warnings, repairs, run_id, verdict, validation, latest_attempt } = proposal;
  // The audit reads the whole diff, so it is asked again only when the verdict may have changed.
  const audit = useRead(
    "audit",
    task.id,
    `${run_id} ${verdict} ${latest_attempt?.ready} ${validation?.ready && validation.summary}`,
  );
  return (
    <>
      {proposal.owner_steps && <StepsPanel id={task.id} steps={proposal.owner_steps} />}
      {warnings.length > 0 && (
        <ul class="notice warn" aria-label="Warnings">
          {warnings.map(({ message }) => (
            <li class="row">
              <Icon name="alert" />
              <span>
                <Text>{message}</Text>
              </span>
            </li>
          ))}
        </ul>
      )}
      <div class="panels">
        <ValidationPanel task={task} proposal={proposal} />
        <AuditPanel {...audit} />
      </div>
      {repairs.length > 0 && (
        <ul class="repairs muted" aria-label="Repairs">
          {repairs.map(({ message, where, count }) => (
            <li class="row">
              <Icon name="wrench" />
              <span>
                Repaired: {message}{" "}
                <code>
                  <Text>{where.join("; ")}</Text>
                </code>
                {where.length > 0 && count > where.length && ` (${count} in all)`}
              </span>
            </li>
          ))}
        </ul>
      )}
      {proposal.uncommitted && <Uncommitted files={proposal.uncommitted} />}
      <CommentsPanel task={task} />
      <Changes {...changes} notes={audit.data ? lineNotes(audit.data, validation) : warnings} />
    </>
  );
}

/** An agent's claims can be audited once it has answered, even without a proposal. */
function AnswerAudit({ id }: { id: string }): JSX.Element {
  return <AuditPanel {...useRead("audit", id)} />;
}
