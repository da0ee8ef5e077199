import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { startTurn } from "../agents/executors/turn.ts";
import { writeFiles } from "../support/repo.ts";
import { AGENTS } from "./support/agents.ts";
import { scriptedModel } from "./support/model.ts";

const home = process.env.HOME!;

function commandLines() {
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return [];
    }
  });
}

test.each(["codex", "claude", "gemini"])("%s without a login says so", async (agent) => {
  const { argv } = AGENTS[agent](home, "");
  rmSync(join(home, `.${agent}`), { recursive: true });
  const { error } = await startTurn(agent, { argv, rpc_timeout_seconds: 120 }).outcome;
  expect(error).toMatchObject({ code: "EXECUTOR_UNAVAILABLE", details: { reason: "not_logged_in" } });
});

test("Codex retries an unreachable model for ever, which is a stall", async () => {
  const model = await scriptedModel();
  model.close();
  const { error } = await startTurn("codex", { ...AGENTS.codex(home, model.url), stall_seconds: 3 }).outcome;
  expect(error?.code).toBe("EXECUTOR_STALLED");
});

test("Codex's model and effort are checked against its list, unless the provider is the user's own", async () => {
  const model = await scriptedModel([{ say: "Done." }]);
  const entry = AGENTS.codex(home, model.url);
  const turn = async (options) => (await startTurn("codex", entry, options).outcome).error;

  expect(await turn({ model: "local-model", reasoningEffort: "high" })).toBeUndefined();
  expect(JSON.parse(model.requests[0])).toMatchObject({
    model: "local-model",
    reasoning: { effort: "high" },
  });
  expect(await turn({ reasoningEffort: "heroic" })).toMatchObject({
    code: "UNSUPPORTED_ACTION",
    details: { choices: expect.arrayContaining(["high"]) },
  });

  writeFiles(home, {
    ".codex/config.toml": `openai_base_url = "${model.url}/v1"\n`,
    ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: "dummy" }),
  });
  expect(await turn({ model: "local-model" })).toMatchObject({ message: "Codex has no model local-model." });
  expect(model.requests).toHaveLength(1);
});

test("Claude Code stops at its budget", async () => {
  const model = await scriptedModel([
    { write: ["a.txt", "a\n"] },
    { write: ["b.txt", "b\n"] },
    { say: "Done." },
  ]);
  const { error, record } = await startTurn("claude", AGENTS.claude(home, model.url), { budgetUsd: 0.0001 })
    .outcome;
  expect(error).toMatchObject({ code: "LIMIT_EXCEEDED", details: { reason: "budget" } });
  expect(record.usage.cost_usd).toBeGreaterThan(0);
});

test.each(["codex", "claude"])(
  "%s starts afresh, with the earlier exchange, when its thread is gone",
  async (agent) => {
    const model = await scriptedModel([{ say: "Done." }]);
    const thread = { id: "0199aaaa-aaaa-7aaa-8aaa-aaaaaaaaaaaa", costUsd: 0, adopted: false };
    const { record } = await startTurn(agent, AGENTS[agent](home, model.url), {
      thread,
      briefing: "As we said.",
    }).outcome;
    expect(record.answer).toBe("Done.");
    expect(record.thread_id).not.toBe(thread.id);
    expect(model.requests[0]).toContain("As we said.");
  },
);

test.each(Object.keys(AGENTS))("an interrupt of %s ends the command that it is running", async (agent) => {
  const seconds = `600.${process.pid}`;
  const model = await scriptedModel([{ say: "Waiting.", run: `touch started; sleep ${seconds}; true` }]);
  const turn = startTurn(agent, { ...AGENTS[agent](home, model.url), allow_shell: true });
  const sleeping = () => commandLines().includes(`sleep\0${seconds}\0`);
  await vi.waitUntil(() => existsSync(turn.repo.path("started")) && sleeping(), 120_000);
  turn.interrupt();

  expect(await turn.outcome).toMatchObject({
    record: { answer: "Waiting." },
    error: { code: "TASK_INTERRUPTED" },
  });
  await vi.waitUntil(() => !sleeping(), 20_000);
});
