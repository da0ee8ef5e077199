import { nameSome } from "../base/page.ts";
import { seconds, shortId } from "../base/text.ts";
import type { CommandFacts, CommandResult } from "../operations/view/command.ts";
import type { Terminal } from "./context.ts";
import { noteNextStep } from "./next-step.ts";
import { printFailures, printSummary } from "./present.ts";
import { note, print } from "./terminal.ts";

/** How a command ended. It goes to standard error, so that a pipe gets only what the program printed. */
export function printCommandEnd(facts: CommandFacts): void {
  const { exit_code, failed_preparation, detail, duration_ms, sandboxed, left_out = [], notes = [] } = facts;
  printFailures(facts, note);
  for (const text of notes) note(["yellow", `warning: ${text}`]);
  for (const { path, rule } of left_out) note(["yellow", `left out: ${path} (${rule})`]);
  if (facts.changed) note(["yellow", `changed, and in no proposal: ${nameSome(facts.changed)}`]);
  if (facts.images) note(["dim", `images: ${nameSome(facts.images)}`]);
  if (duration_ms === undefined) return;
  if (failed_preparation !== undefined)
    note(["red", `The preparation step ${failed_preparation} did not pass, so the program was not started.`]);
  if (exit_code === undefined) return detail === undefined ? undefined : note(["yellow", detail]);
  note(
    [exit_code === 0 ? "green" : "red", `exit ${exit_code}`],
    ["dim", ` (${seconds(duration_ms)}, ${sandboxed ? "sandboxed" : "not sandboxed"})`],
  );
}

/** What became of a request to propose a command's changes. */
export async function printProposed(
  terminal: Terminal,
  task_id: string,
  proposal: CommandResult["proposal"],
): Promise<void> {
  if (!proposal) return note("It changed nothing that can be proposed.");
  print("Proposal ", ["bold", shortId(task_id)]);
  printSummary(proposal);
  await noteNextStep(terminal, task_id);
}
