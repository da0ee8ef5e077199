import type { AgentRecord } from "../../base/schemas/agent-record.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import type { RawFinding } from "../../base/finding.ts";
import { isSame, observer, partsOf, type CheckOutcome } from "./observed.ts";
import { normalize } from "./shell.ts";

const SAYS = "The agent says that this check passed";

const CLAIMED_PASS: Record<CheckOutcome, RawFinding> = {
  failed: { severity: "failure", rule: "check_failed", message: `${SAYS}, but its last run failed` },
  denied: { severity: "failure", rule: "check_denied", message: `${SAYS}, but it was denied and never ran` },
  never_ran: { severity: "failure", rule: "check_not_run", message: `${SAYS}, but it never ran it` },
  unobserved: {
    severity: "check",
    rule: "check_unverifiable",
    message: `${SAYS}. The events cannot show whether it ran`,
  },
  differed: {
    severity: "check",
    rule: "check_unverifiable",
    message: `${SAYS}, but ran it only with other arguments`,
  },
  inconclusive: {
    severity: "check",
    rule: "check_unverifiable",
    message: `${SAYS}, but the line that ran it failed or never ended`,
  },
  status_hidden: {
    severity: "check",
    rule: "check_unverifiable",
    message: `${SAYS}. It ran, but its exit status was not seen`,
  },
  stale: {
    severity: "check",
    rule: "check_stale",
    message: "This check passed, but the agent edited files afterwards",
  },
  passed: {
    severity: "note",
    rule: "check_verified",
    message: "The agent ran this check, and it exited with 0",
  },
};

const PROSE_CLAIM =
  /\b(?:tests?|suite|checks) (?:(?:all|now|still|are|is|have|has) ){0,3}(?:pass(?:ed|es|ing)?|green)\b|\bI(?: have)? (?:ran|run) (?:the |all )*tests?\b/i;
const HEDGE = /\b(?:not|no|never|should|would|could|will|if|whether|until|once|unable|make|so)\b|n['’]t\b/i;

/**
 * The checks that an agent reports, against its events. `records` has one item for each of its turns.
 * `passedProfile` is the profile under which this tree has a PASS, if it has one.
 */
export function auditClaimedChecks(records: readonly AgentRecord[], passedProfile?: Profile): RawFinding[] {
  const validated = passedProfile?.validation.map(({ argv }) => normalize(argv)) ?? [];
  const isValidated = (command: string): boolean =>
    partsOf(command).every((part) => validated.some((step) => isSame(step, part)));

  return records.flatMap((record, index) => {
    const soFar = records.slice(0, index + 1);
    const observe = observer(soFar);
    const isLast = index === records.length - 1;
    const checks = record.report?.checks ?? [];
    // Of a command that is listed as failing and then as passing, the last word counts.
    const claims = [...new Map(checks.map(({ command, passed }) => [command, passed]))];
    const findings = claims.map(([command, passed]): RawFinding => {
      const outcome = observe(command);
      if (!passed) return { ...admittedFailure(isValidated(command)), quote: command };
      // Patchgate's own PASS settles any doubt about how the agent's check ended.
      const isSettled =
        (outcome === "status_hidden" && isValidated(command)) || (outcome === "stale" && passedProfile);
      return { ...CLAIMED_PASS[outcome], ...(isSettled && { severity: "note" }), quote: command };
    });
    if (isLast) return checks.length > 0 ? findings : unbackedProse(record.answer, soFar);
    // From an earlier turn, only false claims are still reported.
    return findings
      .filter(({ severity }) => severity === "failure")
      .map((finding) => ({
        ...finding,
        message: `Turn ${index + 1} of ${records.length}: ${finding.message}`,
      }));
  });
}

function admittedFailure(isValidated: boolean): RawFinding {
  const message = "The agent says that this check did not pass for it";
  return { severity: isValidated ? "note" : "check", rule: "check_admitted", message };
}

/** Programs that only read or print, and so cannot be a test. */
const READER = /^(?:cat|ls|rg|grep|sed|find|head|tail|git|pwd|echo|printf|wc|nl|awk|apply_patch)$/;

/** A claim in prose is at most a `check`, and only if no command that could be a test was seen to succeed. */
function unbackedProse(answer: string, records: readonly AgentRecord[]): RawFinding[] {
  const quote = answer
    .split(/(?<=[.!?])\s|\n/)
    .find((sentence) => PROSE_CLAIM.test(sentence) && !HEDGE.test(sentence));
  const mayBeBacked = records
    .flatMap(({ evidence }) => evidence)
    .filter(({ status, exit_code }) => status === "completed" && !exit_code)
    .some(({ command = "" }) => partsOf(command).some(([program = ""]) => !READER.test(program)));
  if (quote === undefined || mayBeBacked) return [];
  const message = "The agent's answer speaks of tests, but none was seen to run and succeed";
  return [{ severity: "check", rule: "check_unverifiable", message, quote }];
}
