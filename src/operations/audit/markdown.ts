import { seconds } from "../../base/text.ts";
import { visible } from "../../base/visible.ts";
import type { Evidence } from "./evidence.ts";
import { type Finding, HEADINGS } from "../../base/finding.ts";

// Text that Patchgate did not write appears only in code spans and blocks, where it cannot become markup, a link or a mention.

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

function code(text: string): string {
  const line = visible(text).replace(/\s+/g, " ").trim() || " ";
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function block(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${visible(text)}\n${fence}`;
}

function list(items: readonly (string | false | undefined)[], omitted?: number): string {
  const lines = [...items, omitted && `and ${omitted} more`].filter(Boolean);
  return lines.map((line) => `- ${line}`).join("\n");
}

/** The evidence as a page for a pull request. */
export function renderMarkdown(evidence: Evidence): string {
  const { verdict, task, task_id, findings, findings_omitted, patchgate, audited_at } = evidence;
  const sections = Object.entries(HEADINGS).flatMap(([severity, heading]) => {
    const some = findings.filter((finding) => finding.severity === severity);
    return some.length > 0 ? [`### ${heading}`, list(some.map(findingLine))] : [];
  });
  const parts = [
    `## Patchgate audit: ${verdict}`,
    ...(task.kind === "submit" ? [] : [block(task.title)]),
    ...sections,
    findings_omitted &&
      `${findings_omitted} more findings are left out. \`patchgate audit\` prints them all.`,
    ...changeSection(evidence),
    ...validationSection(evidence),
    ...agentSection(evidence),
    `Task ${code(task_id)} (${code(task.kind)}), audited by Patchgate ${patchgate} at ${audited_at}.`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function findingLine({ rule, message, path, line }: Finding): string {
  const [, sentence = message, quote] = /^([^“]*)“(.*)”$/s.exec(message) ?? [];
  const place = path === undefined ? "" : ` in ${code(line ? `${path}:${line}` : path)}`;
  return `**${rule}**${place}: ${sentence}${quote === undefined ? "" : code(quote)}`;
}

function changeSection({ proposal }: Evidence): string[] {
  if (!proposal) return [];
  const { state, base_head, tree, commit_sha, files, files_omitted, owner_steps, owner_steps_omitted } =
    proposal;
  return [
    "### Change",
    `Tree ${code(tree)} on base ${code(base_head ?? "unborn")}, ${state}${commit_sha ? ` as ${code(commit_sha)}` : ""}.`,
    ...(owner_steps
      ? [
          list(
            owner_steps.map((step) => `Owner step: ${code(step)}`),
            owner_steps_omitted,
          ),
        ]
      : []),
    list(
      files.map(
        ({ path, status, additions, deletions }) => `${code(path)}: ${status}, +${additions} −${deletions}`,
      ),
      files_omitted,
    ),
  ];
}

function validationSection({ validation }: Evidence): string[] {
  if (!validation) return [];
  const { status, summary, sandboxed, steps } = validation;
  const lines = steps.map(
    (step) =>
      `${step.status} ${code(step.name)}${step.command ? `: ${code(step.command)}` : ""}, ${seconds(step.duration_ms)}`,
  );
  const tail = steps.at(-1)?.output_tail;
  return [
    `### Validation: ${status}, ${sandboxed ? "sandboxed" : "not sandboxed"}`,
    summary === status ? "" : summary,
    list(lines),
    tail ? block(tail) : "",
  ];
}

function agentSection({ agent }: Evidence): string[] {
  if (!agent) return [];
  const { executor, model, turns, confined, usage, answer, commands, commands_omitted } = agent;
  const facts = [
    code(executor),
    model && code(model),
    turns > 1 && `${turns} turns`,
    confined ? "sandboxed" : "not sandboxed",
    usage.cost_usd !== undefined && `${usage.cost_usd.toFixed(2)} USD`,
  ];
  const seen = commands.map(
    ({ command, status, exit_code }) =>
      `${code(command)}: ${exit_code === undefined ? status : `exit ${exit_code}`}`,
  );
  return [
    "### Agent",
    `Run by ${facts.filter(Boolean).join(", ")}.`,
    ...(answer ? ["Its own account:", block(answer)] : []),
    ...(seen.length > 0 ? ["The commands that it was seen to run:", list(seen, commands_omitted)] : []),
  ];
}
