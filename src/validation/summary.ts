import type { Finding } from "../base/finding.ts";
import type { Checks } from "../base/schemas/checks.ts";
import type { Report } from "../base/schemas/report.ts";
import { plural } from "../base/text.ts";

interface Facts extends Checks {
  status: Report["status"];
  isOutdated: boolean;
  isPending: boolean;
}

/** The findings for which the summary has words of their own. */
const SPELT_OUT = new Set([
  "old_tests_fail",
  "test_no_longer_runs",
  "passes_without_change",
  "lines_not_run",
]);

/** Such as `PASS · 212 tests · 2 fail before, pass after · 14 of 15 changed lines ran · 1 old test now fails`. */
export function summarize(facts: Facts): string {
  const {
    status,
    tests,
    findings,
    fail_before,
    changed_lines: lines,
    old_tests_fail,
    tests_lost,
    new_failures,
  } = facts;
  const count = (rule: string): number => findings.filter((finding) => finding.rule === rule).length;
  const verb = (number: number, word: string, one = `${word}s`): string => (number === 1 ? one : word);
  const [unmeasured, unchecked] = [count("lines_not_measured"), count("not_checked")];
  const falseClaims = findings.filter(({ severity }) => severity === "failure").length;
  // The audit's guess at a line that a run has spoken of is not news.
  const spelt = findings.filter(({ rule }) => SPELT_OUT.has(rule));
  const isNews = ({ rule, path, line }: Finding): boolean =>
    !SPELT_OUT.has(rule) &&
    !(
      /^(?:test|assertion)_/.test(rule) &&
      spelt.some((other) => other.path === path && other.line === line && line)
    );
  const others = findings.filter((finding) => finding.severity === "check" && isNews(finding)).length;
  const parts = [
    facts.isOutdated ? `${status}, outdated` : status,
    tests &&
      [
        plural(tests.passed + tests.failed, "test"),
        tests.failed && `${tests.failed} failed`,
        tests.skipped && `${tests.skipped} skipped`,
      ]
        .filter(Boolean)
        .join(", "),
    facts.no_new_failure ? "no new failure" : new_failures && plural(new_failures, "new failure"),
    facts.failures?.some(({ flaky }) => flaky) && "flaky",
    fail_before &&
      `${fail_before} ${verb(fail_before, "fail")} before, ${verb(fail_before, "pass", "passes")} after`,
    count("passes_without_change") && "new tests pass without the change",
    lines && `${lines.ran} of ${plural(lines.measured, "changed line")} ran`,
    unmeasured && `lines of ${plural(unmeasured, "file")} not measured`,
    old_tests_fail && `${plural(old_tests_fail, "old test")} now ${verb(old_tests_fail, "fail")}`,
    tests_lost && `${plural(tests_lost, "test")} no longer ${verb(tests_lost, "run")}`,
    falseClaims && plural(falseClaims, "false claim"),
    others && `${plural(others, "audit finding")} to check`,
    unchecked && `${plural(unchecked, "check")} not made`,
    facts.isPending && "checks pending",
  ];
  return parts.filter(Boolean).join(" · ");
}
