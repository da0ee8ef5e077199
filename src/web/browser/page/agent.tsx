import type { JSX } from "preact";
import { plural } from "../../../base/text.ts";
import type { EvidenceItem } from "../../../base/evidence.ts";
import type { TaskDetail } from "../../review/detail.ts";
import type { AgentView } from "../../../operations/view/agent.ts";
import { StateIcon } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { outputText, Text } from "../ui/text.tsx";
import { actionOf } from "./command.ts";
import { LoggedRun } from "./log.tsx";

const STOP_REASONS: Record<NonNullable<AgentView["stop_reason"]>, string> = {
  pass: "stopped at PASS",
  incomplete: "stopped at INCOMPLETE",
  round_limit: "stopped at the round limit",
  budget: "stopped at the budget",
  repeated_tree: "stopped at a repeated tree",
  no_new_failure: "stopped with no new failure",
  gave_up: "gave up",
};

/** What an agent did. Once its proposal has been validated, the log is the validation panel's. */
export function AgentPanel({ task, agent }: { task: TaskDetail; agent: AgentView }): JSX.Element {
  const { id, proposal } = task;
  return (
    <section class={`panel ${proposal ? "" : "alone"}`} aria-label="Agent">
      <header>
        <h2>Agent</h2>
        <span class="muted">
          <Text>{factsOf(agent)}</Text>
        </span>
      </header>
      <LoggedRun
        taskId={id}
        runId={proposal?.validation ? undefined : `${id} ${agent.turns}`}
        live={actionOf(task, "wait") !== undefined}
        wanted={!proposal && !agent.answer}
        hasDiff={false}
      >
        {agent.stop_reason === "gave_up" && (
          <p class="notice warn">
            It gave up: <Text>{agent.stop_detail ?? ""}</Text>
          </p>
        )}
        <AgentBody agent={agent} />
      </LoggedRun>
    </section>
  );
}

function factsOf({ executor, model, rounds, stop_reason, usage, confined }: AgentView): string {
  const facts = [
    executor,
    model,
    rounds && plural(rounds.length, "round"),
    stop_reason && STOP_REASONS[stop_reason],
    usage.cost_usd !== undefined && `$${usage.cost_usd.toFixed(2)}`,
    !confined && "not sandboxed",
  ];
  return facts.filter(Boolean).join(" · ");
}

function AgentBody({ agent }: { agent: AgentView }): JSX.Element {
  const { answer, summary, evidence, evidence_omitted, checkout_changed } = agent;
  return (
    <>
      {checkout_changed.length > 0 && (
        <p class="notice warn">
          Your checkout changed while it ran: <Text>{checkout_changed.join(", ")}</Text>
        </p>
      )}
      {answer && <p class="answer">{outputText(answer)}</p>}
      {summary && <p class="answer muted">Accepted: {outputText(summary)}</p>}
      {evidence && evidence.length > 0 && (
        <Disclosure label={`Seen to do (${evidence.length})`}>
          {evidence_omitted > 0 && (
            <p class="muted">{plural(evidence_omitted, "earlier action")} not kept.</p>
          )}
          <ol class="steps evidence">
            {evidence.map((item) => (
              <Evidence item={item} />
            ))}
          </ol>
        </Disclosure>
      )}
    </>
  );
}

function Evidence({
  item: { status, command, exit_code, changes, tool },
}: {
  item: EvidenceItem;
}): JSX.Element {
  const subject = command ?? (changes ? `edit ${changes.map(({ path }) => path).join(", ")}` : (tool ?? ""));
  return (
    <li>
      <StateIcon state={exit_code ? "failed" : status} />
      <code class="name">
        <Text>{subject}</Text>
      </code>
      <span class="muted">{exit_code === undefined ? status : `exit ${exit_code}`}</span>
    </li>
  );
}
