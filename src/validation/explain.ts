import { existsSync } from "node:fs";
import { debug } from "../base/debug.ts";
import { toErrorBody } from "../base/errors.ts";
import { forOwner, wordHint } from "../base/next-step.ts";
import type { NoEnvironment, Program } from "../sandbox/environment.ts";
import { EnvironmentFailure } from "../sandbox/failure.ts";
import { WorktreeUnavailable } from "../worktree/unavailable.ts";
import { adviceOn, hasFilledDisk, type Circumstances } from "./advice.ts";
import type { Step } from "../base/schemas/profile.ts";
import { incomplete, type Outcome, type Reason } from "../base/schemas/report.ts";

export type StepEnd =
  | Awaited<Program["exit"]>
  | { kind: "timeout"; ms: number; key: string }
  | { kind: "aborted" }
  | { kind: "unstoppable" };

const UNCOVER = "The owner can list it in `sandbox_allow.read`.";

const NOT_FOUND = /\bENOENT\b|no such file|not found|can(?:not|'t) (?:find|open)/i;

/** The verdict on one step. Only an exit code gives PASS or FAIL; the output can add advice, or cast doubt on a FAIL. */
export function explainEnd(step: Step, end: StepEnd, circumstances: Circumstances): Outcome {
  const subject = `Step ${JSON.stringify(step.name)}`;
  switch (end.kind) {
    case "exit":
      return end.code === 0 ? { status: "PASS" } : explainFailure(step, end.code, circumstances);
    case "signal":
      return incomplete(
        "signal",
        `${subject} was ended by ${end.signal}. Look for a crash or a lack of memory.`,
      );
    case "spawn_error":
      return incomplete(
        "spawn_error",
        `${subject} did not start: ${whyNotStarted(step, end.message, circumstances)}`,
      );
    case "unreported":
      if (end.wrapper.kind === "signal") return explainEnd(step, end.wrapper, circumstances);
      if (end.wrapper.kind === "exit" && end.wrapper.code > 128) {
        return incomplete("signal", `${subject} lost the process that watched it, so its result is unknown.`);
      }
      return incomplete(
        "spawn_error",
        `${subject} did not start, because its ${circumstances.sandboxed ? "sandbox" : "launcher"} did not. Its output has the cause; \`patchgate doctor\` checks the sandbox.`,
      );
    case "failed":
      return incomplete(end.failure.reason, `${subject} has no result. ${end.failure.message}`);
    case "timeout":
      return incomplete(
        "timeout",
        `${subject} was stopped after ${Math.ceil(end.ms / 1000)} s. If it needs longer, raise \`${end.key}\`.`,
      );
    case "aborted":
      return ABORTED;
    case "unstoppable":
      return incomplete(
        "termination_error",
        `${subject} still ran after SIGKILL. Look for a hung disk or mount.`,
      );
  }
}

export const ABORTED = incomplete(
  "aborted",
  "The run was stopped before it finished. Start it again for a verdict.",
);

export function noSandbox({ reason, fix }: NoEnvironment): Outcome {
  return incomplete("sandbox_required", `Nothing runs without a sandbox, and ${reason}. ${fix}`);
}

/** The outcome of a run that an error ended. `reason` is for an error that brings none of its own. */
export function brokeDown(reason: Reason, error: unknown, signal: AbortSignal): Outcome {
  if (signal.aborted) return ABORTED;
  debug("The run broke down", error);
  if (error instanceof EnvironmentFailure) return incomplete(error.reason, error.message);
  if (error instanceof WorktreeUnavailable) return incomplete("worktree_creation_failed", error.message);
  const refusal = toErrorBody(error);
  return incomplete(reason, `${refusal.message.replace(/\.?\s*$/, ".")} ${wordHint(refusal, forOwner)}`);
}

function explainFailure(step: Step, code: number, circumstances: Circumstances): Outcome {
  const subject = `Step ${JSON.stringify(step.name)}`;
  const hidden = hiddenArgument(step, circumstances);
  if (hidden !== undefined)
    return incomplete(
      "spawn_error",
      `${subject} could not find ${hidden}, which the sandbox hides. ${UNCOVER}`,
    );
  if (hasFilledDisk(circumstances))
    return incomplete(
      "infrastructure_failed",
      `${subject} ran out of disk space. Free some, and try again; \`patchgate gc\` removes what Patchgate can spare.`,
    );
  const detail = [`${subject} exited with ${code}.`, ...adviceOn(circumstances)].join(" ");
  return circumstances.blocked.length > 0
    ? incomplete("download_failed", detail)
    : { status: "FAIL", detail };
}

/** A path in the step's arguments that exists, although the step says that it does not. */
function hiddenArgument({ argv }: Step, { tail, hides }: Circumstances): string | undefined {
  const complaints = tail.split("\n").filter((line) => NOT_FOUND.test(line));
  const missed = new Set(complaints.flatMap(absolutePaths));
  return argv.flatMap(absolutePaths).find((path) => missed.has(path) && existsSync(path) && hides(path));
}

function absolutePaths(text: string): string[] {
  return text.match(/(?<![^\s'"=])\/[^\s'":;,&|)]+/g) ?? [];
}

function whyNotStarted(
  { argv: [program = "", ...args] }: Step,
  errno: string,
  { sandboxed, inContainer }: Circumstances,
): string {
  const name = JSON.stringify(program);
  if (errno === "EACCES")
    return `${name} is not executable. Name its interpreter first, as in ["sh", ${name}].`;
  if (errno !== "ENOENT") return `${name} could not be run (${errno}).`;
  if (args.length === 0 && /\s/.test(program)) {
    return `there is no program ${name}. No shell splits \`argv\`, so write ${JSON.stringify(program.trim().split(/\s+/))}.`;
  }
  if (inContainer) {
    return `${name}, or the interpreter in its first line, is not in the container. Add it to the image, or install it in a preparation step.`;
  }
  const inTemp = sandboxed
    ? ` If it lies outside the system and the folders on PATH, the sandbox hides it. ${UNCOVER}`
    : "";
  return `${name}, or the interpreter in its first line, was not found. Install it in a preparation step, give its full path, or put it on the PATH that Patchgate starts with.${inTemp}`;
}
