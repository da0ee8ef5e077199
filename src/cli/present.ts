import type { OpenComment } from "../changes/comments/discussion.ts";
import { placeOf } from "../base/comment-place.ts";
import type { ErrorBody } from "../base/errors.ts";
import { wordHint } from "../base/next-step.ts";
import { seconds, plural } from "../base/text.ts";
import type { Problem } from "../patch/problems.ts";
import type { FileSummary, ProposalSummary } from "../changes/proposals/summary.ts";
import type { FailureList } from "../base/schemas/failure.ts";
import type { Validation } from "../validation/verdict.ts";
import { note, print, type Span, type Style } from "./terminal.ts";
import { historyOf } from "../base/failure-history.ts";
import type { Assessment } from "../validation/assessment.ts";
import { printEvidence } from "./present-findings.ts";
import { forTerminal } from "./wording.ts";
import { stepLines } from "../base/step-lines.ts";

const STATE_STYLES: Record<string, Style> = {
  PASS: "green",
  committed: "green",
  applied: "cyan",
  FAIL: "red",
  failed: "red",
  INCOMPLETE: "yellow",
  running: "yellow",
  queued: "yellow",
  discarded: "dim",
};

/** A state or verdict in its colour. */
export function badge(state: string, width = 0): Span {
  const style = STATE_STYLES[state];
  return style ? [style, state.padEnd(width)] : state.padEnd(width);
}

/** Such as `2026-03-01 14:05`. */
export function localTime(at: string | number): string {
  return new Date(at).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

export function indent(text: string, spaces = 4): string {
  return text.trimEnd().replace(/^/gm, " ".repeat(spaces));
}

function fileLine({ path, status, additions, deletions }: FileSummary): Span[] {
  return [
    `  ${status === "added" ? "A" : "M"} ${path}  `,
    ["green", `+${additions}`],
    " ",
    ["red", `-${deletions}`],
  ];
}

const LISTED_STEPS = 50;

export function printFiles(
  {
    files,
    owner_steps = [],
    uncommitted = [],
  }: Pick<ProposalSummary, "files" | "owner_steps" | "uncommitted">,
  write = print,
): void {
  if (owner_steps.length > 0) write("Steps that only you can make:");
  for (const line of stepLines(owner_steps, LISTED_STEPS)) write(["yellow", `  ${line}`]);
  if (owner_steps.length > 0 && files.length > 0) write("The patch, on top of them:");
  for (const file of files) write(...fileLine(file));
  if (uncommitted.length > 0) write("Your uncommitted changes, which it builds on:");
  for (const { status, path } of uncommitted) write(`  ${status.charAt(0).toUpperCase()} ${path}`);
}

export function printSummary({
  repairs,
  warnings,
  ...changes
}: Pick<ProposalSummary, "files" | "owner_steps" | "uncommitted" | "repairs" | "warnings">): void {
  printFiles(changes);
  for (const { message } of repairs) print(["dim", `  repaired: ${message}`]);
  for (const { message } of warnings) print(["yellow", `  warning: ${message}`]);
}

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function printDiff(diff: string): void {
  let inHeader = false;
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
    const style = inHeader ? "bold" : DIFF_STYLES[line.charAt(0)];
    print(style ? [style, line] : line);
  }
}

export function printFailures(
  { failures = [], failures_omitted }: Partial<FailureList>,
  write = print,
): void {
  for (const failure of failures) {
    const { name, message, path, line } = failure;
    const history = historyOf(failure);
    const place = [path, line].filter((part) => part !== undefined).join(":");
    write(
      ["red", "✗ "],
      ["bold", name],
      ["dim", place && `  ${place}`],
      history && ["yellow", `  ${history}`],
    );
    if (message) write(indent(message));
  }
  if (failures_omitted) write(["dim", `and ${plural(failures_omitted, "more failure")}`]);
}

export function printValidation(validation: Validation & { reused?: boolean }, failuresFollow = false): void {
  if (!validation.ready) return print(badge("running"), ` ${validation.current_step ?? ""}`);
  const isExplained = failuresFollow || (validation.failures?.length ?? 0) > 0;
  printFailures(validation);
  for (const { name, status, duration_ms, exit_code, output_tail } of validation.steps) {
    const from = validation.profile?.steps_from[name];
    print("  ", badge(status), ` ${name} `, [
      "dim",
      seconds(duration_ms) + (exit_code ? `, exit ${exit_code}` : "") + (from ? `, from ${from}` : ""),
    ]);
    if (isExplained) continue;
    if (status !== "PASS" && output_tail) print(indent(output_tail.replaceAll("\r\n", "\n")));
    else if (status === "FAIL") print(["dim", indent("(no output)")]);
  }
  printLaterSteps(validation);
  const facts = [
    seconds(validation.total_duration_ms),
    validation.sandboxed ? "sandboxed" : "not sandboxed",
    validation.preparation_cache && `preparation cache ${validation.preparation_cache}`,
    validation.reused && "stored verdict; --rerun tests again",
  ];
  const { status, reason, detail, base_check, outdated } = validation;
  print(outdated ? ["yellow", `${status}, outdated`] : badge(status), reason ? ` ${reason}` : "", [
    "dim",
    ` (${facts.filter(Boolean).join(", ")})`,
  ]);
  if (detail) print(detail);
  if (validation.not_cached) print(["dim", validation.not_cached]);
  if (base_check) print(["dim", base_check.message]);
  printEvidence(validation);
  if (validation.diagnosis) print(validation.diagnosis.message);
  if (validation.profile) printOmissions(validation.profile);
}

/** What a detected profile lacks of the project's CI. */
export function printOmissions({
  left_out = [],
  left_out_omitted,
  notes = [],
}: {
  left_out?: string[];
  left_out_omitted?: number;
  notes?: string[];
}): void {
  for (const text of left_out) print(["dim", `Left out: ${text}`]);
  if (left_out_omitted)
    print(["dim", `Left out: ${left_out_omitted} more, which \`patchgate init --dry-run\` lists.`]);
  for (const text of notes) print(["yellow", "Note: "], text);
}

/** What the further runs add to a verdict that has been printed. */
export function printChecks(validation: Validation): void {
  if (!validation.ready) return;
  printFailures(validation);
  printLaterSteps(validation);
  if (validation.base_check) print(["dim", validation.base_check.message]);
  printEvidence(validation);
  if (validation.diagnosis) print(validation.diagnosis.message);
}

function printLaterSteps({ later_steps = [] }: Pick<Assessment, "later_steps">): void {
  for (const { name, status } of later_steps)
    print("  ", badge(status), ` ${name} `, ["dim", "in a further run"]);
}

export function noteRecovered(notices: readonly string[] = []): void {
  for (const notice of notices) note(["yellow", "recovered: "], notice);
}

export function printError({ code, message, hint, next, details }: ErrorBody): void {
  noteRecovered(details["recovered"] as string[] | undefined);
  note(["red", code], ` ${message}`);
  const problems = (details["problems"] as Problem[] | undefined) ?? [];
  for (const { rule, path, hunk, message, nearest } of problems) {
    const place = [path, hunk && `hunk ${hunk}`].filter(Boolean).join(", ");
    // The headline is the first problem, so a lone one needs no list.
    if (problems.length > 1) note("  ", ["bold", rule], place && ` ${place}`, `: ${message}`);
    if (nearest) note(["dim", indent(nearest.join("\n"))]);
  }
  for (const comment of (details["comments"] as OpenComment[] | undefined) ?? [])
    note(`  On ${placeOf(comment).replaceAll("\n", "^J")}:\n${indent(comment.body)}`);
  const { word } = details;
  if (typeof word === "string")
    note(["dim", `Nothing changed. Type ${word} at the prompt, or pass --confirm ${word}.`]);
  else note(["dim", wordHint({ hint, next }, forTerminal)]);
}
