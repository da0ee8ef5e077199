import type { RawFinding } from "../../../base/finding.ts";
import { nameSome } from "../../../base/page.ts";
import type { Checks } from "../../../base/schemas/checks.ts";
import { plural } from "../../../base/text.ts";
import { rangesOf } from "../../../base/lists.ts";
import type { FileCoverage } from "./measurement.ts";

export type LineEvidence = Pick<Checks, "changed_lines" | "lines_not_run"> & { found: RawFinding[] };

export function judgeLines(files: readonly FileCoverage[]): LineEvidence {
  const measured = files.filter((file) => "ran" in file);
  const ran = measured.reduce((sum, file) => sum + file.ran.length, 0);
  const idle = measured.filter((file) => file.idle.length > 0);
  const total = idle.reduce((sum, file) => sum + file.idle.length, ran);
  const notRun = idle.map(({ path, idle: lines }): RawFinding => {
    const spans = rangesOf(lines).map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
    const message = `No test ran ${plural(lines.length, "changed line")}: ${nameSome(spans)}.`;
    return { severity: "check", rule: "lines_not_run", message, path, line: lines[0] };
  });
  const unmeasured = files.flatMap((file): RawFinding[] =>
    "why" in file
      ? [
          {
            severity: "note",
            rule: "lines_not_measured",
            message: `Which changed lines ran was not measured: ${file.why}.`,
            path: file.path,
          },
        ]
      : [],
  );
  return {
    found: [...notRun, ...unmeasured],
    changed_lines: total > 0 ? { ran, measured: total } : undefined,
    lines_not_run: idle.map(({ path, idle: lines }) => ({ path, ranges: rangesOf(lines) })),
  };
}
