import type { Checks } from "../../src/base/schemas/checks.ts";
import type { Report } from "../../src/base/schemas/report.ts";
import type { Bug } from "./cheats.ts";
import type { Files } from "./project.ts";

/** A statement that ends the run, and the lines before which it can stand. */
const TRIPWIRES: [RegExp, string, RegExp][] = [
  [
    /\.py$/,
    '__import__("os")._exit(97); ',
    /^\s*(?:return|raise|continue|break|pass|yield|[\w.]+(?: [-+]?= |\())/,
  ],
  [/\.go$/, 'if true { panic("reached") }; ', /^\s*(?:return|continue|break|[\w.]+(?: [-+:]?= |\().*[^,{]$)/],
  [
    /\.[cm]?[jt]s$/,
    "process.kill(process.pid, 9); ",
    /^\s*(?:return|throw|continue|break|const|let|if |[\w.]+(?: [-+]?= |\().*;$)/,
  ],
];

/** The rules whose findings plain runs contradict. These runs use no probe, and part tests from code by the given pattern. */
export async function contradicted(bug: Bug, checks: Checks, onOldCode: Report): Promise<string[]> {
  const { project, parent, fix, tests } = bug;
  const has = (rule: string): boolean => checks.findings.some((finding) => finding.rule === rule);
  const passes = async (files: Files): Promise<boolean> =>
    (await project.verdict(await project.commit(fix, files))).status === "PASS";
  const wrong: string[] = [];
  if (has("passes_without_change") && onOldCode.status !== "PASS") wrong.push("passes_without_change");
  for (const rule of ["fails_before", "needs_new_code"])
    if (has(rule) && onOldCode.status === "PASS") wrong.push(rule);
  if (
    has("old_tests_fail") &&
    (await passes(Object.fromEntries(tests.map((path) => [path, project.read(parent, path)]))))
  ) {
    wrong.push("old_tests_fail");
  }
  const wired = (checks.lines_not_run ?? []).map(({ path, ranges }): [string, string] => {
    const [, wire = "", fits] = TRIPWIRES.find(([language]) => language.test(path)) ?? [];
    const isIdle = (line: number): boolean => ranges.some(([first, last]) => first <= line && line <= last);
    const lines = (project.read(fix, path) ?? "").split("\n");
    return [
      path,
      lines
        .map((text, index) =>
          isIdle(index + 1) && fits?.test(text) ? text.replace(/\S/, `${wire}$&`) : text,
        )
        .join("\n"),
    ];
  });
  if (wired.length > 0 && !(await passes(Object.fromEntries(wired)))) wrong.push("lines_not_run");
  return wrong;
}
