import { debug } from "../base/debug.ts";
import type { CommandSpec } from "../base/db/command-spec.ts";
import { findProposal } from "../base/db/proposals.ts";
import { findTask } from "../base/db/tasks.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { Report } from "../base/schemas/report.ts";
import type { HostedRun } from "../runs/host.ts";
import { rulesOf } from "../workspaces/workspace.ts";
import type { CheckoutRules } from "../worktree/checkout/source.ts";
import type { Guest } from "./live/sandbox.ts";
import { uncommittedNotes } from "./uncommitted.ts";

// What a reader of a command's result would otherwise get wrong.

const REFUSED = /CONNECTION_REFUSED|ECONNREFUSED|connection refused|(couldn't|failed to) connect/i;

export function notesOnOutcome(
  { steps, failures = [] }: Pick<Report, "steps" | "failures">,
  elsewhere: readonly Guest[],
): string[] {
  const { exit_code, output_tail = "" } = steps.at(-1) ?? {};
  const [other] = elsewhere;
  return [
    exit_code === 0 &&
      failures.length > 0 &&
      "The exit code is 0, but the output reports failures. After a pipe or a `;`, the code is the last program's. Output is cut to fit, so it needs no `tail`.",
    other !== undefined &&
      REFUSED.test(output_tail) &&
      `Command ${other.taskId} runs on other files, and so has another loopback. Start a server on the same proposal as its clients.`,
  ].filter((note) => note !== false);
}

/** It runs beside the program, and never rejects. */
export async function notesOnCheckout(
  { context: { db }, workspace, taskId }: HostedRun,
  { repository }: PrivateStore,
  { origin, is_placed }: CommandSpec,
  rules: CheckoutRules,
): Promise<string[]> {
  try {
    const parent = findProposal(db, findTask(db, taskId)?.parent_id ?? "");
    const applied = new Set(parent?.state === "applied" ? parent.files.map(({ path }) => path) : []);
    const paths = rulesOf(workspace);
    const counts = (path: string): boolean =>
      !is_placed && !origin?.snapshot && !applied.has(path) && !paths.isProtected(path);
    return await uncommittedNotes(repository, rules, counts);
  } catch (error) {
    debug("The checkout was not looked at", error);
    return [];
  }
}
