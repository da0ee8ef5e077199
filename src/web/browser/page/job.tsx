import type { JSX } from "preact";
import { seconds } from "../../../base/text.ts";
import type { TaskDetail } from "../../review/detail.ts";
import { Badge, ExitBadge } from "../ui/badge.tsx";
import { Steps } from "../ui/steps.tsx";
import { Prose, Text } from "../ui/text.tsx";
import { actionOf } from "./command.ts";
import { LoggedRun } from "./log.tsx";

/** What a command or a job did. A command has an exit code, and never a verdict. */
export function JobPanel({ task }: { task: TaskDetail }): JSX.Element {
  const { id, job, command, proposal } = task;
  const { exit_code, failed_preparation, left_out = [] } = command ?? {};
  const name = command ? "Command" : "Job";
  return (
    <section class={`panel ${proposal ? "" : "alone"}`} aria-label={name}>
      <header>
        <h2>{name}</h2>
        {job && !command && <Badge state={job.status} />}
        {exit_code !== undefined && <ExitBadge code={exit_code} />}
        {job && (
          <span class="muted">
            {seconds(job.total_duration_ms)} · {job.sandboxed ? "sandboxed" : "not sandboxed"}
          </span>
        )}
      </header>
      <LoggedRun
        taskId={id}
        runId={id}
        live={actionOf(task, "wait") !== undefined}
        wanted={!proposal}
        failures={job?.failures}
        failures_omitted={job?.failures_omitted}
        hasDiff={proposal !== undefined}
      >
        {job && !command && <Steps validation={{ ready: true, ...job }} />}
        {failed_preparation !== undefined && (
          <p class="notice warn">
            The program was not started, because “<Text>{failed_preparation}</Text>” did not pass.
          </p>
        )}
        {job?.reason && (
          <p class="notice warn">
            <Prose>{job.detail ?? job.reason}</Prose>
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
