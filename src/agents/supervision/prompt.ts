import type { ErrorBody } from "../../base/errors.ts";
import { fit } from "../../base/page.ts";
import type { ChangeOrder } from "../../base/db/run-specs.ts";
import type { Turn } from "../../base/db/turns.ts";
import type { Instructions } from "../executors/instructions.ts";
import { REPORT_REQUEST } from "../../base/schemas/agent-report.ts";
import type { Finding } from "../../base/finding.ts";
import type { Checks } from "../../base/schemas/checks.ts";
import { describeFailure } from "../../base/schemas/failure.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import type { Report } from "../../base/schemas/report.ts";

const HISTORY_CHARS = 48_000;
const MESSAGE_CHARS = 16_000;
const PROBLEMS_CHARS = 8000;

const GIVING_UP =
  'If this cannot be done without weakening a test, stop, and add "gave_up": "your reason" to the JSON block. That is a good answer.';

export const READING_RULES = `You are in a temporary copy of a git repository, with its owner's uncommitted edits.
- Only read. Whatever you write here is thrown away.
- Nobody can answer a question now. Your last message is the whole of your answer.`;

export function changeRules(
  change: ChangeOrder,
  protectedPaths: readonly string[],
  profile: Profile | undefined,
): string {
  const rules = [
    "Edit the files in place. Do not write out a diff, and do not commit: the change is taken from the files.",
    change.parent &&
      "They hold an earlier version of this change already, which is the last commit. Build on it.",
    "You may edit tracked text files and add text files. You may move or delete tracked files, or make one executable, where the task needs it: the owner must confirm that in person. The whole change is rejected if it adds or edits a binary, touches a symlink or a submodule, or takes away an executable bit. Leave no scratch files.",
    `Leave these alone: ${[".env files", "keys", "node_modules", ...protectedPaths].join(", ")}.`,
    ...change.scopes.map((scope) => `Change only paths that match (gitignore syntax): ${scope.join(", ")}`),
    profile &&
      `The change will be checked with: ${profile.validation.map(({ argv }) => argv.join(" ")).join("; ")}`,
    change.max_rounds > 1 && GIVING_UP,
    "Nobody can answer a question now, so use your judgement and say what you assumed.",
  ];
  const list = rules.filter(Boolean).map((rule) => `- ${rule}`);
  return `You are in a temporary copy of a git repository. Your change becomes a proposal for its owner to review.\n${list.join("\n")}\n\n${REPORT_REQUEST}`;
}

/** What an agent must know before its first instruction. One that resumes its thread has had it already. */
export function briefing(
  rules: string,
  instructions: readonly Instructions[],
  earlier: readonly Turn[],
): string {
  const notes = instructions.map(({ name, text }) => `The repository's ${name}:\n<notes>\n${text}\n</notes>`);
  return [rules, ...notes, ...history(earlier)].join("\n\n");
}

/** The first exchange, which holds the request, and as many of the latest as fit. */
function history(earlier: readonly Turn[]): string[] {
  const clip = (text: string): string =>
    text.length > MESSAGE_CHARS ? `${text.slice(0, MESSAGE_CHARS)}[cut]` : text;
  const [first, ...rest] = earlier;
  if (!first) return [];
  const exchange = (asked: string, { record }: Turn): string =>
    `You were asked earlier:\n${asked}\n\nYou answered:\n${clip(record.answer)}`;
  const latest = fit(rest.map((turn) => exchange(clip(turn.instruction), turn)).toReversed(), HISTORY_CHARS);
  const gap = latest.length < rest.length ? [`[${rest.length - latest.length} exchanges cut]`] : [];
  return [exchange(first.instruction, first), ...gap, ...latest.toReversed()];
}

/** Names only what the change is to blame for. The verdict's output is left out where it would show old failures too. */
export function afterFailure(report: Report, checks?: Checks): string {
  const { failures: all = [], failures_omitted } = checks?.failures ? checks : report;
  const failures = all.filter(({ on_base }) => on_base !== "fails");
  const hasOld = failures.length < all.length;
  const list = [
    ...failures.map(describeFailure),
    // The new ones come first, so those that are cut after an old one are old.
    ...(failures_omitted && !hasOld ? [`And ${failures_omitted} more.`] : []),
  ];
  const step = report.steps.at(-1);
  const later = checks?.later_steps?.findLast(({ status }) => status !== "PASS");
  const lines = [
    later && failures.length > 0
      ? `Your change failed the step "${later.name}".`
      : `Your change failed the step "${step?.name}" with exit status ${step?.exit_code}.`,
    "Fix the cause. Do not skip, weaken or remove a check.",
    hasOld &&
      "Some failures were there before your change. They are not listed, and are yours to fix only if the request says so.",
    list.length > 0 && `What failed:\n<failures>\n${list.join("\n")}\n</failures>`,
    (!hasOld || list.length === 0) && `The end of its output:\n<output>\n${step?.output_tail}\n</output>`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n\n${REPORT_AGAIN}`;
}

export function afterWeakening(findings: readonly Finding[]): string {
  const list = fit(findings, PROBLEMS_CHARS).map(({ message, path }) => `${path ?? "The tests"}: ${message}`);
  return `Your change passes only because it changes the tests.\n<findings>\n${list.join("\n")}\n</findings>\nPut those tests back, and make the code pass them. If the request itself calls for these changes, leave them and give up with that as the reason: the owner will judge.\n\n${REPORT_AGAIN}`;
}

export function afterRejection({ message, details }: ErrorBody): string {
  const problems = Array.isArray(details["problems"]) ? fit(details["problems"], PROBLEMS_CHARS) : [];
  const list = problems.map((problem) => JSON.stringify(problem)).join("\n");
  return `Your change was rejected. ${message}\n${list}\nThe files are as you left them. Undo what breaks the rules, and reach the goal within them.\n\n${REPORT_AGAIN}`;
}

const REPORT_AGAIN = `${GIVING_UP}\nEnd with the same JSON block, for what you do from here on.`;
