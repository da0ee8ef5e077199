import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openPatchgate } from "../../dist/index.js";
import { startReview } from "../web/review/support.ts";
import { createSite, until } from "../support/gate.ts";
import { createRepo, scratch } from "../support/repo.ts";

/** The step passes, fails or hangs as the file `mode` says, and dies of a signal for `die`. */
async function openEveryInterface() {
  const mode = join(scratch(), "mode");
  const script = `case $(cat "$0") in fail) exit 1;; die) kill -9 $$;; hang) sleep 600;; esac`;
  const validation = { validation: [{ name: "test list_tasks", argv: ["sh", "-c", script, mode] }] };
  const site = createSite(createRepo(), { validation, sandbox: "off", require_pass: true });
  const [gate, page, api] = await Promise.all([
    site.connect(),
    startReview(site),
    openPatchgate({ config: site.configFile, stateDir: site.stateDir }),
  ]);
  onTestFinished(() => api.close());

  const verdictIn = (validation) => validation && (validation.ready ? validation.status : "running");
  const ofResult = (result, actions) => ({
    state: result.proposal_state,
    verdict: verdictIn(result.validation),
    attempt: verdictIn(result.latest_attempt),
    actions,
  });
  const ofRow = ({ tasks }, id) => {
    const row = tasks.find(({ task_id }) => task_id === id);
    return { state: row.proposal_state, verdict: row.verdict, attempt: row.latest_attempt };
  };
  const names = (actions) =>
    actions.map(({ name }) => name).filter((name) => !/^(show|reject|comment|keep)/.test(name));

  /** Every interface must tell this story, and offer the same actions. */
  async function expectStory(task_id, { state = "proposed", verdict, attempt, actions }: any) {
    const [tool, whole, detail, shown] = await Promise.all([
      gate.call("task_result", { task_id, wait_seconds: 0 }),
      api.call("task_result", { task_id, wait_seconds: 0 }),
      page.read("task", task_id),
      site.cli(["show", task_id.slice(0, 8), "--json"]).then(({ stdout }) => JSON.parse(stdout)),
    ]);
    const story = { state, verdict, attempt };
    expect({
      tool: ofResult(tool, tool.possible_actions),
      api: ofResult(whole, names(whole.actions)),
      terminal: ofResult(shown, names(shown.actions)),
      page: ofResult({ ...detail.proposal, proposal_state: detail.proposal.state }, names(detail.actions)),
    }).toEqual(
      Object.fromEntries(["tool", "api", "terminal", "page"].map((name) => [name, { ...story, actions }])),
    );
    expect(ofRow(await gate.call("list_tasks"), task_id)).toEqual(story);
    expect(ofRow(await page.read("inbox"), task_id)).toEqual(story);
    const { findings } = await page.read("audit", task_id);
    const rule = { PASS: "validation_passed", FAIL: "validation_failed" }[verdict] ?? "not_validated";
    expect(findings.map((finding) => finding.rule)).toContain(rule);
  }
  return { ...gate, page, api, expectStory, setMode: (text) => writeFileSync(mode, text) };
}

test("the tools, the API, the terminal, the page and the audit tell one story", async () => {
  const gate = await openEveryInterface();
  const id = await gate.submit();
  const open = ["validate", "revise", "discard"];
  const passed = ["validate", "revise", "apply", "commit_to_branch", "discard"];
  await gate.expectStory(id, { actions: open });
  const refusal = await gate.page.send("apply_controlled_patch", {
    patch_task_id: id,
    confirmation: "APPLY",
  });
  expect(refusal.error.hint).toBe("Use Validate to get its verdict.");
  expect((await gate.refusedApply(id)).hint).toBe(
    `Call validate_controlled_patch with patch_task_id "${id}" to get its verdict.`,
  );
  expect((await gate.cli(["apply", id, "--confirm", "APPLY"])).stderr).toContain(
    `Run \`patchgate validate ${id.slice(0, 8)}\` to get its verdict.`,
  );

  gate.setMode("fail");
  expect((await gate.cli(["validate", id])).stdout).toContain("FAIL test list_tasks");
  await gate.expectStory(id, { verdict: "FAIL", actions: open });

  gate.setMode("pass");
  await gate.validate(id, { rerun: true });
  gate.setMode("die");
  expect((await gate.validate(id, { rerun: true })).status).toBe("INCOMPLETE");
  await gate.expectStory(id, { verdict: "PASS", attempt: "INCOMPLETE", actions: passed });

  gate.setMode("hang");
  await gate.page.send("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0, rerun: true });
  await gate.expectStory(id, { verdict: "running", actions: ["interrupt", ...open] });
  expect((await gate.call("workspace_snapshot", { workspace_id: "app" })).running_tasks).toMatchObject([
    { task_id: id },
  ]);
  expect((await gate.refusedApply(id)).code).toBe("VALIDATION_REQUIRED");
  expect((await gate.call("control_task", { task_id: id, action: "interrupt" })).validation.reason).toBe(
    "aborted",
  );

  await gate.api.call("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY" });
  const applied = { verdict: "PASS", attempt: "INCOMPLETE" };
  await gate.expectStory(id, {
    ...applied,
    state: "applied",
    actions: ["validate", "revise", "commit", "commit_to_branch", "revert"],
  });
});

test("a rerun that nobody collected is not handed to whoever asks for another", async () => {
  const gate = await openEveryInterface();
  const id = await gate.submit();
  gate.setMode("pass");
  await gate.call("validate_controlled_patch", { patch_task_id: id, rerun: true, wait_seconds: 0 });
  await until(async () => (await gate.result(id)).validation.ready);
  gate.setMode("fail");
  expect((await gate.cli(["validate", id, "--rerun"])).code).toBe(1);
});
