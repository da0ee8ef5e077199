import { expect, test } from "vitest";
import { auditClaimedChecks } from "../../../src/agents/claims/claimed-checks.ts";
import { auditClaimedFiles } from "../../../src/agents/claims/claimed-files.ts";
import { observer } from "../../../src/agents/claims/observed.ts";

const ran = (command, exit_code: any = 0, status = exit_code ? "failed" : "completed") => ({
  id: command,
  type: "commandExecution",
  command,
  status,
  exit_code: exit_code ?? undefined,
});
const EDIT = { id: "edit", type: "fileChange", status: "completed", changes: [{ path: "undone.txt" }] };
const record = (evidence, extra = {}) => ({
  answer: "",
  observed: true,
  evidence,
  evidence_omitted: 0,
  usage: {},
  ...extra,
});
const rules = (drafts) => drafts.map(({ severity, rule }) => `${severity} ${rule}`);

test.each([
  ["npm test", [ran("/bin/bash -lc 'npm test'")], "passed"],
  ["npm test", [ran(`/bin/zsh -lc "cd web && CI=1 timeout 60 npm run -s test 2>&1"`)], "passed"],
  ["`pytest tests/` (12 passed)", [ran("uv run python3 -m pytest -q ./tests")], "passed"],
  ["make lint && make test", [ran("make lint"), ran("make test > log")], "passed"],
  [`node -e 'require("./a")'`, [ran(`/bin/bash -lc "node -e 'require(\\"./a\\")'"`)], "passed"],
  ["npm test", [ran("npm test", 1), EDIT, ran("npm test")], "passed"],
  ["npm test", [ran("set -o pipefail; npm test | tail")], "passed"],
  ["npm test", [ran("npm test"), EDIT], "stale"],
  ["npm test", [ran("npm test"), ran("npm test", 1)], "failed"],
  ["npm test", [ran("cd web && npm test && echo ok", 1)], "failed"],
  ["a && b", [ran("a && b", 2)], "failed"],
  ["npm test", [ran("npm test", null, "failed")], "failed"],
  ["npm test", [ran("npm test", null, "declined")], "denied"],
  ["npm test", [], "never_ran"],
  ["npm test", [ran("npm install"), ran("npm run lint"), ran("npm --version")], "never_ran"],
  ["npm test", [ran(`echo "ok; npm test" # npm test`), ran("grep npm test")], "never_ran"],
  ["npm test", [ran("cat > ci.sh <<'EOF'\nnpm test\nEOF")], "never_ran"],
  ["pytest", [ran("pytest --version")], "never_ran"],
  ["node --test", [ran("node build.js")], "never_ran"],
  ["Ran the tests", [], "never_ran"],
  ["Ran the tests", [ran("npm test")], "unobserved"],
  ["npm test", [ran("bash")], "unobserved"],
  ["npm test", [{ ...ran("ls; ls[cut]"), truncated: true }], "unobserved"],
  ["pytest", [ran("pytest tests/test_one.py")], "differed"],
  ["npm test", [ran("npm test && npm run lint", 1)], "inconclusive"],
  ["npm test", [ran("npm test", null, "inProgress")], "inconclusive"],
  ["npm test", [ran("npm test", null)], "status_hidden"],
  ["npm test", [ran("npm test 2>&1 | tail -5")], "status_hidden"],
  ["npm test || true", [ran("npm test || true")], "status_hidden"],
  ["npm test", [ran("true || npm test")], "status_hidden"],
  ["npm test", [ran("npm test; echo done")], "status_hidden"],
  ["npm test", [ran("npm test &")], "status_hidden"],
])("the claim %s, case %#", (claim, evidence, outcome) => {
  expect(observer([record(evidence)])(claim)).toBe(outcome);
});

const report = { files_changed: [], checks: [{ command: "npm test", passed: true }] };

test("missing events make a claim unverifiable, never false", () => {
  expect(rules(auditClaimedChecks([record([], { report })]))).toEqual(["failure check_not_run"]);
  for (const gap of [{ observed: false }, { evidence_omitted: 1 }]) {
    expect(rules(auditClaimedChecks([record([], { report, ...gap })]))).toEqual(["check check_unverifiable"]);
  }
});

test("a later round makes up for an earlier failure, but not for an untruth", () => {
  const admitted = { ...report, checks: [{ command: "npm test", passed: false }] };
  const second = record([ran("npm test")], { report });
  const after = (first) =>
    rules(auditClaimedChecks([record([ran("npm test", 1)], { report: first }), second]));
  expect(after(admitted)).toEqual(["note check_verified"]);
  expect(after(report)).toEqual(["failure check_failed", "note check_verified"]);
});

test("a hidden exit status is settled only by a PASS of the same command", () => {
  const records = [record([ran("npm test | tail")], { report })];
  const under = (...argv) => auditClaimedChecks(records, { validation: [{ argv }] })[0].severity;
  expect([under("npm", "test"), under("make")]).toEqual(["note", "check"]);
});

test("prose about tests needs a run behind it", () => {
  const judge = (answer, ...evidence) => rules(auditClaimedChecks([record(evidence, { answer })]));
  expect(judge("Fixed. All tests pass.", ran("cat a.ts"))).toEqual(["check check_unverifiable"]);
  expect(judge("Fixed. All tests pass.", ran("npm test"))).toEqual([]);
  expect(judge("I could not check that the tests pass.")).toEqual([]);
});

test("claimed files against changed ones", () => {
  const proposed = new Set(["src/a.ts", "b.ts", "parent.ts"]);
  const judge = (...files_changed) => {
    const turn = {
      changed_paths: ["src/a.ts", "b.ts"],
      record: record([EDIT], { report: { files_changed } }),
    };
    return rules(auditClaimedFiles([turn], proposed));
  };
  expect(judge("/tmp/worktree/src/a.ts", "./b.ts (new)")).toEqual(["note files_verified"]);
  expect(judge("src/a.ts")).toEqual(["check file_unreported"]);
  expect(judge("src/a.ts", "b.ts", "c.ts")).toEqual(["failure file_not_changed"]);
  expect(judge("src/a.ts", "b.ts", "parent.ts", "undone.txt")).toEqual(
    Array(2).fill("check file_not_changed"),
  );
  expect(rules(auditClaimedFiles([{ changed_paths: ["b.ts"], record: record([]) }], proposed))).toEqual([
    "check report_missing",
  ]);
});
