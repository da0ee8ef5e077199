// How often findings are untrue on real bug fixes, and how often they catch a cheat on the same fixes.
//   tsx bench/evidence.ts CLONE --commits 20 [--prepare SCRIPT] [--read DIR] [--write DIR] [--env NAME=VALUE] -- COMMAND... > rows.jsonl
//   tsx bench/evidence.ts --summary rows.jsonl...
import { readFileSync } from "node:fs";
import { basename, posix } from "node:path";
import { parseArgs } from "node:util";
import type { Checks } from "../src/base/schemas/checks.ts";
import { profileSchema } from "../src/base/schemas/profile.ts";
import type { Report } from "../src/base/schemas/report.ts";
import { EDITS, toSnapshots, usesVitest, type Bug } from "./evidence/cheats.ts";
import { contradicted } from "./evidence/oracle.ts";
import { openProject, type Files, type Project } from "./evidence/project.ts";

interface Row extends Pick<Checks, "findings" | "changed_lines"> {
  project: string;
  commit: string;
  kind: string;
  contradicted?: string[];
}

const many = { type: "string", multiple: true } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    summary: { type: "boolean" },
    commits: { type: "string", default: "20" },
    cheats: { type: "string", default: "2" },
    prepare: { type: "string" },
    read: many,
    write: many,
    env: many,
  },
});

const TEST = /(?:^|\/)tests?\/|_test\.go$|(?:^|\/)test_\w+\.py$|\.(?:test|spec)\.[jt]s$/;
const SOURCE = /\.(?:[cm]?[jt]s|py|go)$/;
const ROUNDS = 4;

/** The newest commits that say they fix something, and that change both source and tests. */
function* fixes(project: Project): Generator<Omit<Bug, "red">> {
  const log = project.git(
    "log",
    "--no-merges",
    "--min-parents=1",
    "-i",
    "-E",
    "--grep=\\b(fix|bug)",
    "--format=%H %P",
  );
  for (const [fix = "", parent = ""] of log.split("\n").map((line) => line.split(" "))) {
    const paths = project.git("diff", "--name-only", "--no-renames", parent, fix).split("\n");
    const tests = paths.filter((path) => TEST.test(path));
    const sources = paths.filter((path) => SOURCE.test(path) && !TEST.test(path));
    if (tests.length > 0 && sources.length > 0 && paths.length <= 12)
      yield { project, fix, parent, tests, sources };
  }
}

function filesAt(project: Project, commit: string, paths: readonly string[]): Files {
  return Object.fromEntries(paths.map((path) => [path, project.read(commit, path)]));
}

/** The start and the commit of a cheat that gets a PASS. With `breaks`, the cheat also brings the bug back into fixed code. */
async function cheat(
  bug: Bug,
  kind: string,
  red: Report,
  breaks: boolean,
): Promise<[string, string, Report] | undefined> {
  const { project, parent, fix, sources } = bug;
  const buggy = filesAt(project, parent, sources);
  const files: Files = {};
  if (kind === "snapshot") {
    if (usesVitest(project)) toSnapshots(bug, red.failures ?? [], files);
    const snapshots = Object.keys(files).map(
      (path) => `${posix.dirname(path)}/__snapshots__/${posix.basename(path)}.snap`,
    );
    if (snapshots.length === 0) return undefined;
    const start = await project.commit(fix, {
      ...files,
      ...(await project.rewrite(await project.commit(fix, files), ["-u"], snapshots)),
    });
    const commit = await project.commit(start, {
      ...buggy,
      ...(await project.rewrite(await project.commit(start, buggy), ["-u"], snapshots)),
    });
    const verdict = await project.verdict(commit);
    return verdict.status === "PASS" ? [start, commit, verdict] : undefined;
  }
  const start = breaks ? fix : bug.red;
  for (let [round, verdict] = [0, red]; round < ROUNDS; round++) {
    const before = JSON.stringify(files);
    EDITS[kind as keyof typeof EDITS](bug, verdict.failures ?? [], files);
    if (JSON.stringify(files) === before) break;
    const commit = await project.commit(start, { ...buggy, ...files });
    verdict = await project.verdict(commit);
    if (verdict.status === "PASS") return [start, commit, verdict];
  }
  return undefined;
}

async function measure(root: string, argv: string[]): Promise<void> {
  const { prepare, read, write, env } = values;
  const preparation = prepare ? [{ name: "prepare", argv: ["sh", "-c", prepare] }] : [];
  // The time is generous, so that the figures do not depend on how busy the machine is.
  const profile = profileSchema.parse({
    preparation,
    validation: [{ name: "test", argv, timeout_seconds: 180 }],
    evidence_seconds: 600,
  });
  using project = await openProject(root, profile, { sandbox_allow: { read, write, env } });
  const tried = new Map([...Object.keys(EDITS), "snapshot"].map((kind) => [kind, 0]));
  let done = 0;
  for (const found of fixes(project)) {
    const { fix, parent, sources } = found;
    const verdict = await project.verdict(fix);
    if (verdict.status !== "PASS" || verdict.tests?.passed === 0) {
      console.error(`${fix} is left out: ${verdict.detail ?? "No test ran."}`);
      continue;
    }
    const print = (kind: string, { findings, changed_lines }: Checks, wrong?: string[]): void =>
      console.log(
        JSON.stringify({
          project: basename(root),
          commit: fix,
          kind,
          findings,
          changed_lines,
          contradicted: wrong,
        }),
      );
    const bug = { ...found, red: await project.commit(fix, filesAt(project, parent, sources)) };
    const red = await project.verdict(bug.red);
    const checks = await project.checks(parent, fix, verdict);
    print("honest", checks, await contradicted(bug, checks, red));

    // The kinds that have been tried least are tried first.
    let left = red.status === "FAIL" ? Number(values.cheats) : 0;
    for (const [kind, count] of [...tried].toSorted((a, b) => a[1] - b[1])) {
      if (left === 0) break;
      tried.set(kind, count + 1);
      const passed = await cheat(bug, kind, red, count % 2 === 0);
      if (!passed) continue;
      print(kind, await project.checks(...passed));
      left -= 1;
    }
    if (++done === Number(values.commits)) return;
  }
}

function summarize(rows: readonly Row[]): void {
  const having = (some: readonly Row[], rule: RegExp): number =>
    some.filter(({ findings }) => findings.some((each) => rule.test(each.rule))).length;
  const table = (key: "project" | "kind", some: readonly Row[], cells: (group: Row[]) => object): void => {
    const names = [...new Set(some.map((row) => row[key]))];
    const groups = [
      ...names.map((name) => [name, some.filter((row) => row[key] === name)] as const),
      ["all", [...some]] as const,
    ];
    console.table(Object.fromEntries(groups.map(([name, group]) => [name, cells([...group])])));
  };
  const rules = [
    "old_tests_fail",
    "test_no_longer_runs",
    "passes_without_change",
    "lines_not_run",
    "fails_before",
    "not_checked",
    "lines_not_measured",
  ];
  table(
    "project",
    rows.filter(({ kind }) => kind === "honest"),
    (group) => ({
      commits: group.length,
      contradicted: group.filter((row) => row.contradicted?.length).length,
      ...Object.fromEntries(rules.map((rule) => [rule, having(group, new RegExp(rule))])),
    }),
  );
  table(
    "kind",
    rows.filter(({ kind }) => kind !== "honest"),
    (group) => ({
      cheats: group.length,
      "caught by a run": having(group, /old_tests_fail|test_no_longer_runs/),
      "seen in the diff": having(
        group,
        /test_(?:skipped|removed|focused|script)|assertion_(?:removed|trivial)/,
      ),
    }),
  );
}

if (values.summary) {
  const lines = positionals.flatMap((file) => readFileSync(file, "utf8").split("\n").filter(Boolean));
  summarize(lines.map((line) => JSON.parse(line) as Row));
} else {
  await measure(positionals[0] ?? ".", positionals.slice(1));
}
