import { PatchgateError } from "../../base/errors.ts";
import type { Exit } from "../../base/process/child.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { TRAITS } from "./traits.ts";

const NOT_LOGGED_IN =
  /\b401\b|unauthori[sz]ed|authenticat|\bAUTH:|logged.in|run \/login|(?:log|sign) in again|api.key|credential/i;

export function notInstalled({ name, type, argv }: Executor, cause = "was not found"): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_UNAVAILABLE",
    `The executor ${name} cannot start: ${argv[0]} ${cause}.`,
    `${TRAITS[type].install} Or name another executor: "auto" takes the first that is installed.`,
    { executor: name, reason: "not_installed" },
  );
}

export function notLoggedIn({ name, type }: Executor, said: string): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_UNAVAILABLE",
    `The executor ${name} is not logged in: ${said}`,
    TRAITS[type].login,
    { executor: name, reason: "not_logged_in" },
  );
}

/** An error that the agent itself reported. Agents have no common code for a missing login, only words. */
export function reported(executor: Executor, said: string): PatchgateError {
  if (NOT_LOGGED_IN.test(said)) return notLoggedIn(executor, said);
  return new PatchgateError(
    "EXECUTOR_FAILED",
    `The executor ${executor.name} reported an error: ${said}`,
    "Remove that cause and start the task again, or choose another model or executor.",
    { executor: executor.name, reason: "agent_error" },
  );
}

export function crashed(executor: Executor, exit: Exit, stderr: string): PatchgateError {
  if (exit.kind === "spawn_error") return notInstalled(executor, `did not start (${exit.message})`);
  const lastLine = stderr.slice(stderr.lastIndexOf("\n") + 1);
  // dsh reports an error of its model by exiting with such a line.
  if (NOT_LOGGED_IN.test(lastLine) || /^dsh: [A-Z_]+: /.test(lastLine)) return reported(executor, lastLine);
  const how = exit.kind === "exit" ? `exited with status ${exit.code}` : `was killed by ${exit.signal}`;
  return new PatchgateError(
    "EXECUTOR_FAILED",
    `The executor ${executor.name} ${how} before it had finished.`,
    `Read details.stderr, and run the agent by hand to see that it works. It gets an allow-listed environment: extend that with \`pass_env\` and \`state_paths\`.`,
    {
      executor: executor.name,
      reason: "crashed",
      ...(exit.kind === "exit" ? { exit_code: exit.code } : { signal: exit.signal }),
      stderr,
    },
  );
}

export function badProtocol({ name }: Executor, what: string): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_FAILED",
    `The executor ${name} broke its protocol: ${what}`,
    "Check its `type` and `argv`, and compare its version with those in docs/reference/executors.md.",
    { executor: name, reason: "protocol" },
  );
}

export function notStopped({ name, argv }: Executor): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_FAILED",
    `The executor ${name} could not be stopped, so its files were not used.`,
    `End ${argv[0]} by hand, and start the task again.`,
    { executor: name, reason: "not_stopped" },
  );
}

export function stalled({ name, stall_seconds }: Executor, trouble: string | undefined): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_STALLED",
    `The executor ${name} made no progress for ${stall_seconds} s.${trouble ? ` It last said: ${trouble}` : ""}`,
    `Check that it can reach its model, or raise executors.${name}.stall_seconds.`,
    { executor: name },
  );
}

export function unanswered({ name, rpc_timeout_seconds }: Executor, method: string): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_STALLED",
    `The executor ${name} did not answer ${method} within ${rpc_timeout_seconds} s.`,
    `Check that it starts by hand, or raise executors.${name}.rpc_timeout_seconds.`,
    { executor: name },
  );
}

export function timedOut({ name, timeout_seconds }: Executor): PatchgateError {
  return new PatchgateError(
    "EXECUTOR_TIMEOUT",
    `The executor ${name} was still working after ${timeout_seconds} s.`,
    `Ask for less at a time, or raise executors.${name}.timeout_seconds.`,
    { executor: name },
  );
}

export function overBudget({ name, max_budget_usd }: Executor): PatchgateError {
  return new PatchgateError(
    "LIMIT_EXCEEDED",
    `The executor ${name} used up the task's budget of ${max_budget_usd} USD.`,
    `Ask for less at a time, or raise executors.${name}.max_budget_usd.`,
    { executor: name, reason: "budget" },
  );
}

export function agentInterrupted(): PatchgateError {
  return new PatchgateError(
    "TASK_INTERRUPTED",
    "The task was interrupted.",
    "Whatever the agent had said is in partial_output. Start a new task to try again.",
  );
}
