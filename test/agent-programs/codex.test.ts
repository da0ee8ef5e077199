import { expect, test } from "vitest";
import { startTurn } from "../agents/executors/turn.ts";
import { processesWith } from "../base/process/support.ts";
import { nodeProfile, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { AGENTS } from "./support/agents.ts";
import { openAgent } from "./support/gate.ts";

test("a first round FAILs, and a second on the same thread PASSes", async () => {
  const check = `const sum = require("./sum.cjs")(2, 3); if (sum !== 5) { console.log("sum gave " + sum); process.exit(1); }`;
  const report = (passed) =>
    `\`\`\`json\n${JSON.stringify({ files_changed: ["sum.cjs"], checks: [{ command: "true", passed }] })}\n\`\`\``;
  const steps = [
    { write: ["sum.cjs", "module.exports = (a, b) => a - b;\n"] },
    { say: `Added.\n${report(false)}` },
    { run: "sed -i 's/a - b/a + b/' sum.cjs" },
    { say: `Fixed.\n${report(true)}` },
  ];
  const gate = await openAgent("codex", steps, { policy: { validation: nodeProfile(check) } });
  const result = await gate.result(await gate.generate("Add sum.", { executor: undefined, max_rounds: 3 }));

  expect(result).toMatchObject({
    executor: "codex",
    stop_reason: "pass",
    rounds: [{ outcome: "FAIL" }, { outcome: "PASS" }],
    validation: { status: "PASS" },
    agent_message: "Fixed.",
    usage: { input_tokens: 400, output_tokens: 80 },
    output: expect.stringContaining("a + b"),
  });
  expect(gate.model.requests[2]).toContain("sum gave -1");
  expect(await gate.result(result.rounds[0].task_id)).toMatchObject({
    thread_id: result.thread_id,
    validation: { status: "FAIL" },
  });
});

test("an interrupt fails the task with what was said, and ends the command", async () => {
  const seconds = `601.${process.pid}`;
  const gate = await openAgent("codex", [{ say: "Running the suite.", run: `sleep ${seconds}; true` }]);
  const id = await gate.generate();
  await gate.logged(id, "$ ");
  await until(() => processesWith(`sleep\0${seconds}`) > 0);

  expect(await gate.control(id, "interrupt")).toEqual({ task_id: id, state: "failed" });
  expect(await gate.result(id)).toMatchObject({
    error: { code: "TASK_INTERRUPTED" },
    partial_output: "Running the suite.",
    evidence: [{ type: "commandExecution", status: expect.not.stringMatching("completed") }],
  });
  await until(() => processesWith(seconds) === 0);
});

test("a model error fails the task in the model's words, whatever was written before", async () => {
  const gate = await openAgent("codex", [
    { write: ["half.txt", "x\n"] },
    { status: 400, message: "Context too long." },
  ]);
  const result = await gate.result(await gate.generate());
  expect(result.error).toMatchObject({
    code: "EXECUTOR_FAILED",
    message: expect.stringContaining("Context too long."),
  });
  expect(result).not.toHaveProperty("proposal_state");
});

test("the user's conversations in this workspace are listed and adopted, and no others", async () => {
  const gate = await openAgent("codex", [
    { say: "Use a queue." },
    { say: "Private." },
    { say: "A bounded one." },
    { say: "Ten." },
  ]);
  const converse = async (worktree, prompt) => {
    const entry = AGENTS.codex(process.env.HOME, gate.model.url);
    return (await startTurn("codex", entry, { worktree, prompt, access: "read" }).outcome).record.thread_id;
  };
  const mine = await converse(gate.repo.root, "How should jobs wait?");
  const foreign = await converse(createRepo().root, "Another project's secret.");
  const list = async (extra = {}) =>
    (await gate.call("list_executor_threads", { workspace_id: "app", ...extra })).threads;

  expect(await list()).toMatchObject([{ thread_id: mine, title: "How should jobs wait?" }]);
  expect(await list({ query: "secret" })).toEqual([]);
  for (const thread_id of [foreign, "made-up"]) {
    const args = { workspace_id: "app", instruction: "Tell me.", thread_id };
    expect((await gate.refusal("run_task", args)).code).toBe("INVALID_ARGUMENT");
  }

  const before = gate.repo.fingerprint();
  const result = await gate.result(await gate.ask("Which kind?", { thread_id: mine }));
  expect(result).toMatchObject({ thread_id: mine, review_output: "A bounded one." });
  expect(gate.model.requests[2]).toContain("Use a queue.");
  expect(gate.repo.fingerprint()).toEqual(before);
  expect(await list()).toMatchObject([{ thread_id: mine }]);
  expect(await gate.result(await gate.ask("How big?", { thread_id: mine }))).toMatchObject({
    review_output: "Ten.",
  });
});
