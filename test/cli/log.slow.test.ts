import { expect, test } from "vitest";
import { record, recordTurnedAway } from "../../src/base/db/ledger.ts";
import { entries } from "../mcp/support.ts";
import { createSite, openGate } from "../support/gate.ts";

const logged = async (site, args, options?) =>
  JSON.parse((await site.cli(["log", "--json", ...args], options)).stdout);

test("changes and refusals are logged with their client, and reads are not", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  await gate.result(id);
  await gate.refusedCommit(id);
  await gate.refusal("apply_controlled_patch", { patch_task_id: id, confirmation: "apply" });
  await gate.cli(["apply", id, "--confirm", "APPLY"]);

  const { stdout } = await gate.cli(["log"]);
  const time = String.raw`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`;
  expect(stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(`${time}  ${id.slice(0, 8)}  cli +apply_controlled_patch +ok$`),
    expect.stringMatching("test +apply_controlled_patch +CONFIRMATION_REQUIRED"),
    expect.stringMatching("test +commit_controlled_patch +INVALID_STATE_TRANSITION  Proposal"),
    expect.stringMatching("test +submit_controlled_patch +ok$"),
  ]);
  expect((await logged(gate, ["--refused"])).entries).toHaveLength(2);
});

test("the log filters by repository and task, and pages", async () => {
  const site = createSite();
  const entry = { client: "c", outcome: "ok" };
  record(site.db, { ...entry, action: "here", root: site.repo.root, task_id: "abc1" });
  record(site.db, { ...entry, action: "elsewhere", root: "/other", task_id: "def2" });
  recordTurnedAway(site.db, "http", "WRONG_TOKEN", "The token is wrong.");
  const actions = async (args, options?) =>
    (await logged(site, args, options)).entries.map(({ action }) => action);

  expect(await actions([])).toEqual(["connect", "here"]);
  expect(await actions([], { cwd: site.home })).toEqual(["connect", "elsewhere", "here"]);
  expect(await actions(["DE", "--all"])).toEqual(["elsewhere"]);
  expect(await logged(site, ["--all", "-n", "1", "--offset", "1"])).toMatchObject({
    entries: [{ action: "elsewhere" }],
    next_offset: 2,
  });
});

test("an entry is one inert line, with its approval and cost", async () => {
  const site = createSite();
  const entry = { action: "run_task", outcome: "ok", approval: "terminal", cost_usd: 0.25 };
  record(site.db, { ...entry, client: "x\n\u001b[2J", message: "two\nlines" });
  const { stdout, stderr } = await site.cli(["log"]);
  expect(stdout).toMatch(
    /^\S+ \S+ {2}x \^\[\[2J {2}run_task {2}ok {2}approved by terminal; \$0\.25; two lines\n$/,
  );
  expect(stderr).toContain("cost $0.25");
});

test("a flood of refusals is bounded, and displaces no change and no cost", () => {
  const site = createSite();
  const { db } = site;
  record(db, { client: "c", action: "kept", outcome: "PASS" });
  record(db, { client: "c", action: "kept", outcome: "EXECUTOR_FAILED", cost_usd: 1 });
  db.transaction(() => {
    for (let count = 0; count < 1100; count++) recordTurnedAway(db, "http", "WRONG_TOKEN", "");
    expect(entries(site)).toHaveLength(1002);
    for (let count = 0; count < 21_000; count++)
      record(db, { client: "c", action: "flood", outcome: "BASE_MOVED" });
  });
  const all = entries(site);
  expect(all.length).toBeLessThanOrEqual(20_502);
  expect(all.filter(({ action }) => action === "kept")).toHaveLength(2);
});
