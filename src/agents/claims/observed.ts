import type { EvidenceItem } from "../../base/evidence.ts";
import type { AgentRecord } from "../../base/schemas/agent-record.ts";
import { isOpenShell, parseShell, type Invocation } from "./shell.ts";

/** From worst to best. */
const OUTCOMES = [
  "failed",
  "denied",
  "never_ran",
  /** Events are missing, so it may have run. */
  "unobserved",
  /** The same program ran, with other arguments. */
  "differed",
  /** It was in a line that failed or never ended, and may or may not be the cause. */
  "inconclusive",
  /** It ran, but a pipe, a later command or the agent hid its exit status. */
  "status_hidden",
  /** It passed, and files were edited afterwards. */
  "stale",
  "passed",
] as const;

export type CheckOutcome = (typeof OUTCOMES)[number];

/** Programs that only filter or print output, and are no check themselves. */
const BYSTANDER = /^(?:tail|head|tee|cat|echo|printf|true|:|less|wc|sort)$/;
/**
 * Interpreters and package managers. Their first operand says what runs, so `npm` and `npm test` are different
 * commands.
 */
const LAUNCHER = /^(?:node|python|ruby|perl|php|npm|pnpm|yarn|bun|deno)$/;
const RUNS_NOTHING = /^(?:--version|--help|-h|--list(?:Tests)?|--collect-only|--dry-run|--no-run)$/;

interface Execution {
  item: EvidenceItem;
  invocations: Invocation[];
  isFollowedByEdit: boolean;
}

/** Tells what the events of an agent's runs say about a command that it claims to have run. */
export function observer(records: readonly AgentRecord[]): (claim: string) => CheckOutcome {
  const items = records.flatMap(({ evidence }) => evidence);
  const lastEdit = items.findLastIndex(({ type, status }) => type === "fileChange" && status === "completed");
  const executions = items.flatMap((item, index): Execution[] =>
    item.type === "commandExecution"
      ? [{ item, invocations: parseShell(item.command ?? ""), isFollowedByEdit: index < lastEdit }]
      : [],
  );
  const hasGaps =
    records.some(({ observed, evidence_omitted }) => !observed || evidence_omitted > 0) ||
    executions.some(
      ({ item, invocations }) => item.truncated || !item.command || invocations.some(isOpenShell),
    );

  return (claim) => {
    const parts = partsOf(claim);
    const outcomes = parts.map((part) => outcomeOf(part, parts, executions));
    const worst = OUTCOMES.find((outcome) => outcomes.includes(outcome)) ?? "unobserved";
    // A sentence in place of a command can be refuted only when nothing ran at all.
    const isProse = /^[A-Z][a-z]+ /.test(claim) && executions.length > 0;
    return (worst === "never_ran" || worst === "denied") && (hasGaps || isProse) ? "unobserved" : worst;
  };
}

/** The commands that a claim is about, without a remark in brackets after them. */
export function partsOf(claim: string): string[][] {
  const line = claim
    .trim()
    .replace(/ \([^()'"]*\)$/, "")
    .replace(/^`(.*)`$|^\$ /s, "$1");
  const all = parseShell(line).map(({ words }) => words);
  const checks = all.filter(([program = ""]) => !BYSTANDER.test(program));
  return checks.length > 0 ? checks : all;
}

export function isSame(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((word, index) => word === b[index]);
}

/** The last run counts, since an earlier one saw earlier files. */
function outcomeOf(part: string[], parts: string[][], executions: readonly Execution[]): CheckOutcome {
  const isPart = ({ words }: Invocation): boolean => isSame(words, part);
  const allowed = executions.filter(({ item }) => item.status !== "declined");
  const last = allowed.findLast(({ invocations }) => invocations.some(isPart));
  if (!last) {
    if (allowed.some(({ invocations }) => invocations.some(({ words }) => isAlike(words, part))))
      return "differed";
    return executions.some(({ invocations }) => invocations.some(isPart)) ? "denied" : "never_ran";
  }
  const { item, invocations, isFollowedByEdit } = last;
  if (item.status === "inProgress") return "inconclusive";
  if (item.status === "failed" || item.exit_code) {
    // The failure is the claim's own if every command that could have caused it is claimed.
    const suspects = invocations.filter(
      ({ words, provenBySuccess }) => provenBySuccess && !BYSTANDER.test(words[0] ?? ""),
    );
    const isOwn =
      suspects.some(isPart) && suspects.every(({ words }) => parts.some((other) => isSame(words, other)));
    return isOwn ? "failed" : "inconclusive";
  }
  if (item.exit_code === undefined || !invocations.findLast(isPart)?.provenBySuccess) return "status_hidden";
  return isFollowedByEdit ? "stale" : "passed";
}

/** The same program on the same subject, such as the whole suite and one file of it. */
function isAlike(seen: readonly string[], claimed: readonly string[]): boolean {
  if (seen[0] !== claimed[0] || seen.some((word) => RUNS_NOTHING.test(word))) return false;
  const [a, b] = [seen, claimed].map((words) => words.slice(1).find((word) => !word.startsWith("-")));
  if (a === undefined || b === undefined)
    return a === b || seen[1] === claimed[1] || !LAUNCHER.test(seen[0] ?? "");
  // Nobody repeats an inline script word for word.
  const isInline = /[\s;(]/.test(a) && /[\s;(]|\.\.\.|…/.test(b);
  return isInline || a.startsWith(b) || b.startsWith(a);
}
