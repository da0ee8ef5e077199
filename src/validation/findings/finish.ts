import { SEVERITIES, type RawFinding, type Finding } from "../../base/finding.ts";
import { safeExcerpt } from "./excerpt.ts";

const QUOTE_CHARS = 200;

/** Room for a test's name, why it fails, and its old and new expectation. */
const OLD_TEST_CHARS = 650;

/** Failures first, notes last. */
export function bySeverity<T extends Finding>(findings: readonly T[]): T[] {
  return SEVERITIES.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}

/** Puts the findings in order, and each quotation, redacted and shortened, at the end of its message. */
export function finishAll(found: readonly RawFinding[]): Promise<Finding[]> {
  return Promise.all(
    bySeverity(found).map(async ({ quote, ...finding }) => {
      if (quote === undefined) return finding;
      const quoted = await safeExcerpt(
        quote,
        finding.rule === "old_tests_fail" ? OLD_TEST_CHARS : QUOTE_CHARS,
      );
      return { ...finding, message: `${finding.message}: “${quoted.replace(/\s+/g, " ")}”` };
    }),
  );
}
