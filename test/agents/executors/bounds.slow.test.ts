import { expect, test, vi } from "vitest";
import { program, startTurn } from "./turn.ts";

/** The least of a Codex app server: it opens a turn, then does `behaviour`. */
function codex(behaviour, entry = {}) {
  const argv = program(`
    const send = (message) => console.log(JSON.stringify(message));
    const notify = (method, params) => send({ method, params: { threadId: "t", ...params } });
    const command = (id, status, text = "make") =>
      notify("item/started", { item: { type: "commandExecution", id, status, command: text } });
    const complete = () => notify("turn/completed", { turn: { status: "completed" } });
    const results = { "account/read": { requiresOpenaiAuth: false, account: null }, "config/read": { config: {} },
      "thread/start": { thread: { id: "t" } }, "turn/start": { turn: { id: "u" } } };
    console.log("a banner that is no JSON");
    require("node:readline").createInterface({ input: process.stdin }).on("close", process.exit).on("line", (line) => {
      const { id, method, result } = JSON.parse(line);
      if (result) { notify("item/completed", { item: { type: "agentMessage", text: result.decision } }); complete(); }
      else if (method === "turn/steer") { send({ id, error: { message: "no active turn" } }); complete(); }
      else if (id) send({ id, result: results[method] ?? {} });
      if (method === "turn/interrupt") complete();
      if (method === "turn/start") { notify("turn/started"); ${behaviour} }
    });`);
  return startTurn("codex", { argv, ...entry });
}

test("retrying is not activity, and the stall names what was retried", async () => {
  const retry = `setInterval(() => notify("error", { willRetry: true, error: { message: "Reconnecting" } }), 5)`;
  expect((await codex(retry, { stall_seconds: 1 }).outcome).error).toMatchObject({
    code: "EXECUTOR_STALLED",
    message: expect.stringContaining("Reconnecting"),
  });
});

test("a long command is no stall", async () => {
  const { outcome } = codex(`command("c", "inProgress"); setTimeout(complete, 1500)`, { stall_seconds: 1 });
  expect((await outcome).error).toBeUndefined();
});

test("a short request has its own deadline", async () => {
  const entry = { argv: program("process.stdin.resume()"), rpc_timeout_seconds: 0.2 };
  for (const name of ["codex", "opencode"]) {
    expect((await startTurn(name, entry).outcome).error).toMatchObject({
      code: "EXECUTOR_STALLED",
      message: expect.stringContaining("did not answer initialize"),
    });
  }
});

test.each(["codex", "claude", "opencode"])("%s ending early is a crash, even with status 0", async (name) => {
  const { error } = await startTurn(name, { argv: program(`console.error("bad flag")`) }).outcome;
  expect(error).toMatchObject({ code: "EXECUTOR_FAILED", details: { exit_code: 0, stderr: "bad flag" } });
});

test("an interrupt keeps a half-streamed message", async () => {
  const turn = codex(`notify("item/agentMessage/delta", { delta: "Half a" }); command("c", "inProgress")`);
  await vi.waitUntil(() => turn.lines.length > 0, 60_000);
  turn.interrupt();
  expect(await turn.outcome).toMatchObject({
    record: { answer: "Half a" },
    error: { code: "TASK_INTERRUPTED" },
  });
});

test("a request for approval is declined, though its id is one of ours", async () => {
  const { record } = await codex(`send({ id: 1, method: "item/fileChange/requestApproval" })`).outcome;
  expect(record.answer).toBe("decline");
});

test("steering that the agent refuses is not lost", async () => {
  const turn = codex("");
  turn.steering.push("Too late.");
  await turn.outcome;
  expect(turn.steering).toEqual(["Too late."]);
});

test("a sub-agent's end does not end the turn", async () => {
  const { error } = await codex(
    `notify("turn/completed", { threadId: "other", turn: { status: "failed" } }); complete()`,
  ).outcome;
  expect(error).toBeUndefined();
});

test("evidence is bounded, and every cut is marked", async () => {
  const many = `for (let i = 0; i < 250; i++) command("c" + i, "completed", "word ".repeat(i === 249 ? 9000 : 1)); complete()`;
  const { record } = await codex(many).outcome;
  expect(record.evidence).toHaveLength(200);
  expect(record.evidence_omitted).toBe(50);
  expect(record.evidence.filter((item) => item.truncated)).toMatchObject([
    { id: "c249", command: expect.stringMatching(/^(word ){400}\[cut\]$/) },
  ]);
});

test("an ACP agent that answers with another version is not given the task", async () => {
  const argv =
    program(`require("node:readline").createInterface({ input: process.stdin }).on("line", (line) =>
    console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result: { protocolVersion: 2 } })));`);
  expect((await startTurn("mine", { type: "acp", argv }).outcome).error).toMatchObject({
    message: expect.stringContaining("version 2 of ACP"),
    details: { reason: "protocol" },
  });
});

test("an ACP agent is refused what lies outside its task, and is stopped once it works past its budget", async () => {
  const argv = program(`
    const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));
    const asks = [["edit", "a.txt"], ["edit", "../a.txt"], ["edit", ".git/config"], ["execute"], ["fetch"]];
    const answers = [];
    const ask = ([kind, path]) => send({ id: "q" + answers.length, method: "session/request_permission", params: {
      sessionId: "s", options, toolCall: { toolCallId: "c" + answers.length, kind, locations: path && [{ path }] } } });
    require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, result } = JSON.parse(line);
      if (method === "session/prompt") return ask(asks[0]);
      if (method === "session/cancel") process.exit();
      if (method) return send({ id, result: { protocolVersion: 1, sessionId: "s" } });
      if (answers.push(result.outcome.optionId) < asks.length) return ask(asks[answers.length]);
      update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: answers.join() } });
      update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: 6, currency: "USD" } });
      update({ sessionUpdate: "tool_call", toolCallId: "more", title: "Read on", kind: "read" });
    });`);
  expect(await startTurn("mine", { type: "acp", argv }).outcome).toMatchObject({
    record: { answer: "allow_once,reject_once,reject_once,reject_once,reject_once", usage: { cost_usd: 6 } },
    error: { code: "LIMIT_EXCEEDED", details: { reason: "budget" } },
  });
});
