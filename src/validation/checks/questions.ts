import type { RawFinding } from "../../base/finding.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import type { Report } from "../../base/schemas/report.ts";
import { touchesCode, touchesTests, type TreeChange } from "./change.ts";
import { hasProbe, linesToMeasure } from "./coverage/measurement.ts";
import { firstNewTest } from "./new-tests.ts";

/** What further runs can answer, each as the start of a sentence that says it was not checked. */
const QUESTIONS = {
  failures: "Whether the failures are new",
  flakes: "Whether the failures are flaky",
  oldTests: "Whether the old tests pass on the new code",
  lostTests: "Whether every old test still runs",
  newTests: "Whether the new tests fail on the old code",
  lines: "Which changed lines ran",
};

export type Question = Exclude<keyof typeof QUESTIONS, "flakes">;

/** The questions that this diff and verdict raise. One that the diff answers by itself costs no run. */
export function questionsOf(
  { start, files }: TreeChange,
  profile: Profile,
  { status, tests }: Report,
): Question[] {
  if (status === "INCOMPLETE") return [];
  const [changesTests, changesCode] = [files.some(touchesTests), files.some(touchesCode)];
  const editsTests = files.some((file) => touchesTests(file) && file.before);
  const sources = Object.keys(linesToMeasure(files));
  const raised: Record<Question, boolean> = {
    failures: start !== null && status === "FAIL",
    oldTests: start !== null && (editsTests || (changesTests && changesCode)),
    // Source too can end a run early, or shorten a table of cases.
    lostTests: start !== null && (changesTests || (changesCode && tests !== undefined)),
    newTests: start !== null && changesCode && firstNewTest(files) !== undefined,
    lines: sources.some(hasProbe) || (sources.length > 0 && profile.reports !== undefined),
  };
  return (Object.keys(raised) as Question[]).filter((question) => raised[question]);
}

export function notChecked(question: keyof typeof QUESTIONS, why: string): RawFinding {
  return {
    severity: "note",
    rule: "not_checked",
    message: `${QUESTIONS[question]} was not checked: ${why}.`,
  };
}
