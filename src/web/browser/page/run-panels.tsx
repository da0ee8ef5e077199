import type { JSX } from "preact";
import { seconds } from "../../../base/text.ts";
import type { CommandFacts } from "../../../operations/view/command.ts";
import type { Validation } from "../../../validation/verdict.ts";
import type { TaskDetail } from "../../review/detail.ts";
import { Badge, ExitBadge } from "../ui/badge.tsx";
import { Steps, verdictWord } from "../ui/steps.tsx";
import { Prose, Text } from "../ui/text.tsx";
import { actionOf } from "./command.ts";
import { LoggedRun } from "./log.tsx";

/** What a command did. It has an exit code, and never a verdict. */
export function CommandPanel({ task, command }: { task: TaskDetail; command: CommandFacts }): JSX.Element {
  const { id, proposal } = task;
  const { exit_code, failed_preparation, left_out = [], duration_ms, reason } = command;
  return (
    <section class={`panel ${proposal ? "" : "alone"}`} aria-label="Command">
      <header>
        <h2>Command</h2>
        {exit_code !== undefined && <ExitBadge code={exit_code} />}
        {duration_ms !== undefined && <Effort ms={duration_ms} sandboxed={command.sandboxed} />}
      </header>
      <LoggedRun
        taskId={id}
        runId={id}
        live={actionOf(task, "wait") !== undefined}
        wanted={!proposal}
        failures={command.failures}
        failures_omitted={command.failures_omitted}
        hasDiff={proposal !== undefined}
      >
        {failed_preparation !== undefined && (
          <p class="notice warn">
            The program was not started, because “<Text>{failed_preparation}</Text>” did not pass.
          </p>
        )}
        {reason && (
          <p class="notice warn">
            <Prose>{command.detail ?? reason}</Prose>
          </p>
        )}
        {left_out.length > 0 && (
          <p class="notice warn">
            No proposal may hold these changes, so they were left out:{" "}
            <Text>{left_out.map(({ path, rule }) => `${path} (${rule})`).join(", ")}</Text>
          </p>
        )}
      </LoggedRun>
    </section>
  );
}

export function HeadValidationPanel({ id, validation }: { id: string; validation: Validation }): JSX.Element {
  const report = validation.ready ? validation : undefined;
  return (
    <section class="panel alone" aria-label="Validation">
      <header>
        <h2>Validation</h2>
        <Badge state={verdictWord(validation)} />
        {report && <Effort ms={report.total_duration_ms} sandboxed={report.sandboxed} />}
      </header>
      <LoggedRun
        taskId={id}
        runId={id}
        live={!report}
        wanted
        failures={report?.failures}
        failures_omitted={report?.failures_omitted}
        hasDiff={false}
      >
        <Steps validation={validation} />
        {report?.reason && (
          <p class="notice warn">
            <Prose>{report.detail ?? report.reason}</Prose>
          </p>
        )}
      </LoggedRun>
    </section>
  );
}

function Effort({ ms, sandboxed }: { ms: number; sandboxed?: boolean }): JSX.Element {
  return (
    <span class="muted">
      {seconds(ms)} · {sandboxed ? "sandboxed" : "not sandboxed"}
    </span>
  );
}
