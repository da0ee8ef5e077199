import type { JSX } from "preact";
import { seconds } from "../../../base/text.ts";
import type { ProposalDetail, TaskDetail } from "../../review/detail.ts";
import { Badge } from "../ui/badge.tsx";
import { Summary } from "../ui/evidence.tsx";
import { Steps, verdictWord } from "../ui/steps.tsx";
import { Prose, Text } from "../ui/text.tsx";
import { actionOf, useCommand } from "./command.ts";
import { LoggedRun } from "./log.tsx";
import { RefusalNotice } from "./refusal.tsx";

export function ValidationPanel({
  task,
  proposal,
}: {
  task: TaskDetail;
  proposal: ProposalDetail;
}): JSX.Element {
  const { id } = task;
  const { validation, latest_attempt, planned_steps, run_id } = proposal;
  const { run, busy, error } = useCommand();
  const report = validation?.ready ? validation : undefined;
  const running = validation?.ready === false || latest_attempt?.ready === false;
  return (
    <section class="panel" aria-label="Validation">
      <header>
        <h2>Validation</h2>
        <Badge state={verdictWord(validation)} />
        {report && (
          <span class="muted">
            {seconds(report.total_duration_ms)} · {report.sandboxed ? "sandboxed" : "not sandboxed"}
            {report.preparation_cache === "hit" && " · preparation cached"}
          </span>
        )}
        <div class="buttons">
          {actionOf(task, "interrupt") && !actionOf(task, "wait") && (
            <button
              type="button"
              class="button small"
              disabled={busy}
              onClick={() => void run({ operation: "control_task", task_id: id, action: "interrupt" })}
            >
              Stop
            </button>
          )}
          {actionOf(task, "validate") && (
            <button
              type="button"
              class="button small"
              aria-keyshortcuts="v"
              disabled={busy || running}
              onClick={() =>
                void run({
                  operation: "validate_controlled_patch",
                  patch_task_id: id,
                  wait_seconds: 0,
                  rerun: report !== undefined,
                })
              }
            >
              {report ? "Run again" : "Validate"}
            </button>
          )}
        </div>
      </header>
      {error && <RefusalNotice error={error} />}
      <Summary validation={validation} />
      <LoggedRun
        taskId={id}
        runId={run_id}
        live={running}
        wanted={running || (report !== undefined && report.status !== "PASS")}
        failures={report?.failures}
        failures_omitted={report?.failures_omitted}
        step={report?.steps.at(-1)?.name}
        hasDiff
      >
        {planned_steps ? (
          <Steps validation={validation} planned={planned_steps} />
        ) : (
          <p class="muted">
            <Prose>The repository has no validation profile, and no check was found in HEAD.</Prose>
          </p>
        )}
        <Remarks proposal={proposal} />
      </LoggedRun>
    </section>
  );
}

function Remarks({
  proposal: { validation, latest_attempt },
}: {
  proposal: ProposalDetail;
}): JSX.Element | null {
  if (!validation?.ready) return null;
  const { status, reason, detail, outdated, not_cached, base_check, diagnosis, profile } = validation;
  const omissions = [
    ...(profile?.left_out ?? []).map((text) => `Left out: ${text}`),
    ...(profile?.notes ?? []),
  ];
  return (
    <>
      {(reason ?? outdated ?? (status === "PASS" && detail)) && (
        <p class="notice warn">
          {reason && <code>{reason}</code>} <Prose>{detail ?? ""}</Prose>
        </p>
      )}
      {latest_attempt?.ready && (
        <p class="notice quiet">
          A later run decided nothing, and the log is that run's. <Prose>{latest_attempt.detail ?? ""}</Prose>
        </p>
      )}
      {[...(diagnosis ? [diagnosis.message] : []), ...omissions].map((text) => (
        <p class="muted">
          <Text>{text}</Text>
        </p>
      ))}
      {not_cached && (
        <p class="muted">
          <Prose>{not_cached}</Prose>
        </p>
      )}
      {base_check && (
        <p class="muted">
          <Text>{base_check.message}</Text>
        </p>
      )}
    </>
  );
}
