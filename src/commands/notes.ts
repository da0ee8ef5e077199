import { debug } from "../base/debug.ts";
import type { CommandSpec } from "../base/db/command-spec.ts";
import type { Database } from "../base/db/database.ts";
import { footprints } from "../base/db/footprints.ts";
import { appliedRevision, findProposal } from "../base/db/proposals.ts";
import { findTask } from "../base/db/tasks.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { Report } from "../base/schemas/report.ts";
import { matches, readTargets } from "../changes/writes/disk.ts";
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
    const applied = parent && appliedRevision(db, parent);
    const own = applied ? stillAsApplied(db, repository.root, applied.task_id) : [];
    const paths = rulesOf(workspace);
    const counts = (path: string): boolean =>
      !is_placed && !origin?.snapshot && !own.includes(path) && !paths.isProtected(path);
    return await uncommittedNotes(repository, rules, counts);
  } catch (error) {
    debug("The checkout was not looked at", error);
    return [];
  }
}

/** The files that hold just what an APPLY wrote, and so no edit of the owner's. */
function stillAsApplied(db: Database, root: string, task_id: string): string[] {
  const files = footprints.first(db, { task_id })?.files ?? [];
  const disk = readTargets(
    root,
    files.map(({ path }) => path),
  );
  return files.flatMap(({ path, written }) => (matches(disk.get(path) ?? null, written) ? path : []));
}
