import { expect, test } from "vitest";
import { MAX_ACTIVE_RUNS } from "../../../src/base/limits.ts";
import { runs } from "../../../src/base/db/runs.ts";
import { nodeProfile, until } from "../../support/gate.ts";
import { FOREVER, recorded, scripted, withAgent } from "./support.ts";

const WANTS_RIGHT = `const text = require("fs").readFileSync("f.txt", "utf8");
  if (text !== "right") { console.log("expected right, got " + text); process.exit(1); }`;

const loop = (source, check = WANTS_RIGHT) =>
  withAgent(scripted(source), { policy: { validation: nodeProfile(check) } });

test("a breach and a FAIL are fed back until it passes, and each proposal stays in the lineage", async () => {
  const gate = await loop(`
    if (prompt.includes("expected right, got wrong")) write("f.txt", "right");
    else if (prompt.includes('"rule":"protected_path"')) { fs.rmSync(".env"); write("f.txt", "wrong"); }
    else write(".env", "A=1");`);
  const parent = await gate.submit();
  const id = await gate.refine(parent, "Make it right.", { max_rounds: 5 });
  const result = await gate.result(id);

  expect(result).toMatchObject({
    state: "completed",
    stop_reason: "pass",
    validation: { status: "PASS" },
    rounds: [{ outcome: "PATCH_REJECTED" }, { outcome: "FAIL" }, { outcome: "PASS", task_id: id }],
    parent_task_id: result.rounds[1].task_id,
    output: expect.stringContaining("+right"),
  });
  expect(await gate.result(result.parent_task_id)).toMatchObject({
    parent_task_id: parent,
    validation: { status: "FAIL" },
    output: expect.stringContaining("+wrong"),
  });
  expect(await gate.validate(id)).toMatchObject({ status: "PASS", reused: true });
  await gate.apply(id);
  expect(gate.repo.read("f.txt")).toBe("right");
});

test.each([
  ["round_limit", `fs.appendFileSync("f.txt", "x")`, 2],
  ["repeated_tree", `write("f.txt", "wrong")`, 5],
  ["round_limit", `write(prompt.includes("got wrong") ? ".env" : "f.txt", "wrong")`, 2],
])("it stops at %s with the last proposal and its FAIL (%#)", async (stop_reason, source, max_rounds) => {
  const gate = await loop(source);
  const result = await gate.result(await gate.generate("Go.", { max_rounds }));
  expect(result).toMatchObject({
    state: "completed",
    stop_reason,
    validation: { status: "FAIL" },
    files: [{ path: "f.txt" }],
  });
  expect(result.rounds).toHaveLength(2);
});

test("it stops at INCOMPLETE, and says why", async () => {
  const gate = await withAgent(scripted(`write("f.txt", "x")`));
  expect(await gate.result(await gate.generate("Go.", { max_rounds: 3 }))).toMatchObject({
    state: "completed",
    stop_reason: "incomplete",
    stop_detail: expect.stringContaining("no validation profile"),
    rounds: [{ outcome: "INCOMPLETE" }],
  });
});

test("when no round makes a proposal, the task fails with the last breach", async () => {
  const gate = await loop(`say("Nothing to do.")`);
  expect(await gate.result(await gate.generate("Go.", { max_rounds: 3 }))).toMatchObject({
    state: "failed",
    stop_reason: "repeated_tree",
    rounds: [{ outcome: "PATCH_REJECTED" }, { outcome: "REPEATED" }],
    error: { code: "PATCH_REJECTED" },
  });
});

test("no round is started once the budget is spent", async () => {
  const gate = await withAgent(
    { ...recorded("claude", "work"), max_budget_usd: 0.003 },
    { policy: { sandbox: "off" } },
  );
  expect(await gate.result(await gate.generate("Go.", { max_rounds: 3 }))).toMatchObject({
    stop_reason: "budget",
    rounds: [{ outcome: "PATCH_REJECTED" }],
    usage: { cost_usd: 0.0032 },
  });
});

test("an interrupt stops the validation too, and keeps that round's proposal", async () => {
  const gate = await loop(`write("f.txt", "x")`, FOREVER);
  const id = await gate.generate("Go.", { max_rounds: 3 });
  await until(() => runs.all(gate.db, "WHERE kind = 'validation'").some((run) => run.children.length > 0));
  await gate.control(id, "interrupt");

  const { error, rounds } = await gate.result(id);
  expect(error.code).toBe("TASK_INTERRUPTED");
  expect(await gate.result(rounds[0].task_id)).toMatchObject({ proposal_state: "proposed" });
  await gate.settled();
});

test("loops that fill every place still get their validations", async () => {
  const gate = await loop(`write("f.txt", "right"); write("n.txt", prompt.slice(-1))`);
  const ids = await Promise.all(
    Array.from({ length: MAX_ACTIVE_RUNS }, (_, n) => gate.generate(`Go ${n}`, { max_rounds: 2 })),
  );
  for (const id of ids) expect((await gate.result(id)).stop_reason).toBe("pass");
});
