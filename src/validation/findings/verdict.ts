import { type Validation } from "../verdict.ts";
import type { CurrentProfile } from "../../workspaces/profiles.ts";
import type { RawFinding } from "../../base/finding.ts";

const PROFILES: Record<CurrentProfile["source"], string> = {
  owner: "the profile in the configuration",
  chat: "the current profile, which was set from chat",
  detected: "the profile that was detected in the repository",
};

export function auditValidation(
  current: CurrentProfile | undefined,
  validation: Validation | undefined,
): RawFinding {
  const doubt = (message: string): RawFinding => ({ severity: "check", rule: "not_validated", message });
  if (!current) return doubt("The workspace has no validation profile, so nothing has tested this tree.");
  if (!validation) return doubt("This tree has not been validated under the current profile.");
  if (!validation.ready) return doubt("The validation of this tree is still running.");
  if (validation.outdated)
    return doubt(
      `The ${validation.status} of this tree is outdated. Changed since: ${validation.outdated.join("; ")}.`,
    );
  if (validation.status === "INCOMPLETE")
    return doubt(`The validation of this tree was INCOMPLETE (${validation.reason}).`);
  if (validation.status === "FAIL") {
    if (validation.no_new_failure) {
      const message =
        "This tree has a FAIL under the current profile, but nothing fails that does not fail on the base.";
      return { severity: "check", rule: "validation_failed", message };
    }
    const onBase = validation.base_check?.same_step_fails ? ", which fails without the proposal too" : "";
    const message = `This tree has a FAIL under the current profile, at a step${onBase}`;
    return { severity: "failure", rule: "validation_failed", message, quote: validation.steps.at(-1)?.name };
  }
  if (validation.checks_pending) {
    return {
      severity: "check",
      rule: "checks_pending",
      message: "This tree has a PASS, and what its tests show is still being checked.",
    };
  }
  return {
    severity: "note",
    rule: "validation_passed",
    message: `This very tree has a PASS under ${PROFILES[current.source]}.`,
  };
}
