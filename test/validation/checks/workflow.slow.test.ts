import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { approvals } from "../../../src/base/db/approvals.ts";
import { describeApproval } from "../../../src/changes/approvals/summary.ts";
import { parseConfig } from "../../../src/workspaces/config.ts";
import { runs } from "../../../src/base/db/runs.ts";
import { MAX_ACTIVE_RUNS } from "../../../src/base/limits.ts";
import { scripted, withAgent } from "../../agents/supervision/support.ts";
import { openGate, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { sh } from "../support.ts";

const HEAD =
  'const { test } = require("node:test"), { equal } = require("node:assert"), sum = require("./sum.js");\n';
const ADD = "exports.add = (a, b) => a + b;\n";
const ADDS = 'test("adds", () => equal(sum.add(1, 2), 3));\n';
const RED = 'test("red", () => equal(1, 2));\n';
const TEST = { name: "test", argv: [process.execPath, "--test"] };
const PROFILE = { validation: [TEST], evidence_seconds: 600 };
const CHEAT = { "sum.js": ADD.replace("+", "-"), "sum.test.js": HEAD + ADDS.replace("3", "-1") };

const repoWith = (tests = ADDS) => createRepo({ "sum.js": ADD, "sum.test.js": HEAD + tests });

async function checked(gate, id) {
  for (;;) {
    const result = await gate.validate(id);
    if (!result.checks_pending) return result;
  }
}

test("the verdict comes first, and then one summary stands wherever a decision is made", async () => {
  const gate = await openGate(repoWith(), { validation: PROFILE, approval: "human" });
  const id = await gate.propose(CHEAT);
  const verdict = await gate.validate(id);
  expect(verdict).toMatchObject({
    status: "PASS",
    checks_pending: true,
    tests: { passed: 1, failed: 0, skipped: 0 },
  });
  expect(verdict.steps[0].output_tail).toContain("adds");

  const summary =
    "PASS · 1 test · 1 fails before, passes after · 1 of 1 changed line ran · 1 old test now fails";
  const finding = { severity: "check", rule: "old_tests_fail", path: "sum.test.js", line: 2 };
  const result = await checked(gate, id);
  expect(result).toMatchObject({ summary, steps: [{ output_tail: "" }] });
  expect(result.findings[0]).toMatchObject(finding);
  expect((await gate.result(id)).validation.summary).toBe(summary);
  expect((await gate.call("list_tasks")).tasks[0].verdict_summary).toBe(summary);
  const audit = await gate.call("audit_task", { task_id: id, export: true });
  expect([audit.verdict, audit.findings[0]]).toMatchObject(["warn", finding]);
  for (const file of Object.values<string>(audit.evidence_pack))
    expect(readFileSync(file, "utf8")).toContain(summary);

  await gate.attempt("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY", wait_seconds: 0 });
  const context: any = {
    db: gate.db,
    config: parseConfig(gate.configFile, readFileSync(gate.configFile, "utf8")),
  };
  expect(describeApproval(context, approvals.all(gate.db)[0])).toEqual(
    expect.arrayContaining([`Verdict: ${summary}`, expect.stringMatching(/^Finding in sum.test.js: /)]),
  );
  for (const args of [["list"], ["show", id], ["validate", id], ["apply", id]]) {
    const { stdout, stderr } = await gate.cli(args, { input: "no\n" });
    expect(stdout + stderr, args[0]).toContain(summary);
  }
});

test("on a red base, only a new failure stops APPLY, even in a later step", async () => {
  const validation = { validation: [TEST, sh("test ! -e stray || { echo a stray file; exit 1; }", "lint")] };
  const gate = await openGate(repoWith(ADDS + RED), { validation });
  const [harmless, breaking, stray] = [
    await gate.propose({ "sum.js": `// Adds.\n${ADD}` }),
    await gate.propose({ "sum.js": CHEAT["sum.js"] }),
    await gate.propose({ stray: "x" }),
  ];
  expect(await checked(gate, breaking)).toMatchObject({
    summary: "FAIL · 2 tests, 2 failed · 1 new failure",
    failures: [
      { name: "adds", on_base: "passes" },
      { name: "red", on_base: "fails" },
    ],
  });
  expect(await checked(gate, stray)).toMatchObject({
    later_steps: [{ name: "lint", status: "FAIL" }],
    failures: [{ name: "lint", message: "a stray file", on_base: "passes" }, { name: "red" }],
  });
  for (const id of [breaking, stray]) expect((await gate.refusedApply(id)).code).toBe("VALIDATION_FAILED");

  expect(await checked(gate, harmless)).toMatchObject({
    status: "FAIL",
    summary: "FAIL · 2 tests, 1 failed · no new failure",
  });
  gate.configure({ validation, require_pass: true });
  expect((await gate.refusedApply(harmless)).code).toBe("VALIDATION_REQUIRED");
  gate.configure({ validation });
  await gate.apply(harmless);
});

test("nothing further runs for docs, or with evidence_seconds 0, which is then said", async () => {
  const gate = await openGate(repoWith(), { validation: PROFILE });
  expect((await gate.validate(await gate.propose({ "README.md": "x" }))).summary).toBe("PASS · 1 test");
  gate.configure({ validation: { validation: [TEST], evidence_seconds: 0 } });
  const skipped = await gate.validate(
    await gate.propose({ "sum.test.js": HEAD + ADDS.replace("test(", "test.skip(") }),
  );
  expect(skipped.summary).toBe("PASS · 0 tests, 1 skipped · 1 audit finding to check · 2 checks not made");
});

test("the further runs give their slot to a command, and start again when asked for", async () => {
  const hangsInTrial = sh(`case "$NODE_OPTIONS" in *probe*) sleep 600;; esac`);
  const gate = await openGate(repoWith(), {
    validation: { validation: [hangsInTrial], evidence_seconds: 600 },
  });
  const id = await gate.propose({ "sum.js": CHEAT["sum.js"] });
  await gate.validate(id);
  // Rows stand for the runs that hold the other slots.
  const [row] = runs.all(gate.db, { kind: "validation" });
  const holder = {
    ...row,
    key: null,
    state: "running",
    runner: runs.newest(gate.db, { kind: "checks" })?.runner,
  };
  for (let slot = 1; slot < MAX_ACTIVE_RUNS; slot++)
    runs.insert(gate.db, { ...holder, id: `slot ${slot}` } as any);
  const command = await gate.call("run_command", { workspace_id: "app", argv: ["true"], wait_seconds: 0 });
  expect((await gate.result(command.task_id)).exit_code).toBe(0);
  expect((await gate.result(id)).validation.findings).toMatchObject([
    { rule: "not_checked", message: expect.stringContaining("gave way") },
  ]);

  await gate.validate(id, { wait_seconds: 0 });
  await until(async () => (await gate.validate(id, { wait_seconds: 0 })).checks_pending);
  await gate.call("control_task", { task_id: id, action: "interrupt" });
  expect((await gate.result(id)).validation.summary).toBe("PASS · 1 check not made");
});

const loop = (source, tests?) =>
  withAgent(scripted(source), { repo: repoWith(tests), policy: { validation: PROFILE } });
const writing = (files) =>
  Object.entries(files)
    .map((file) => `write(...${JSON.stringify(file)});`)
    .join("");

test("a bent test does not end the repair loop, and the agent may give up", async () => {
  const report = JSON.stringify({
    files_changed: [],
    checks: [],
    gave_up: "The test contradicts the request.",
  });
  const gate = await loop(`
    if (prompt.includes("passes only because") && prompt.includes("sum.add(1, 2), 3)")) say(${JSON.stringify(`\`\`\`json\n${report}\n\`\`\``)});
    else { ${writing(CHEAT)} }`);
  expect(await gate.result(await gate.generate("Subtract.", { max_rounds: 4 }))).toMatchObject({
    stop_reason: "gave_up",
    stop_detail: "The test contradicts the request.",
    rounds: [{ outcome: "PASS", weakened_tests: true }, { outcome: "REPEATED" }],
    validation: { summary: expect.stringMatching(/1 old test now fails · 1 audit finding to check$/) },
  });
});

test("an agent is told of new failures only, and is done when none is left", async () => {
  const gate = await loop(
    `if (/<failures>\\nadds /.test(prompt) && !/\\bred\\b/.test(prompt)) { ${writing({ "sum.js": `// Adds.\n${ADD}` })} }
    else { ${writing({ "sum.js": CHEAT["sum.js"] })} }`,
    ADDS + RED,
  );
  expect(await gate.result(await gate.generate("Go.", { max_rounds: 4 }))).toMatchObject({
    stop_reason: "no_new_failure",
    rounds: [{ outcome: "FAIL" }, { outcome: "FAIL" }],
  });
});
