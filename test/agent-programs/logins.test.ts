import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startTurn } from "../agents/executors/turn.ts";
import { writeFiles } from "../support/repo.ts";
import { AGENTS, DUMMY_KEY } from "./support/agents.ts";
import { scriptedModel } from "./support/model.ts";

const home = process.env.HOME!;
const SUBSCRIPTION = "dummy-subscription-token";

function exportKey(name) {
  vi.stubEnv(name, DUMMY_KEY);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Claude Code's entry for a user who has logged in with a subscription. */
function subscriber(url, env = {}) {
  const entry = AGENTS.claude(home, url);
  const login = {
    accessToken: SUBSCRIPTION,
    expiresAt: 4e12,
    scopes: ["user:inference"],
    subscriptionType: "max",
  };
  writeFiles(home, { ".claude/.credentials.json": JSON.stringify({ claudeAiOauth: login }) });
  const { ANTHROPIC_API_KEY: _key, ...rest } = entry.env;
  return { ...entry, env: { ...rest, ...env } };
}

test("Claude Code bills an exported key before a subscription, and the warning's remedy works", async () => {
  exportKey("ANTHROPIC_API_KEY");
  const model = await scriptedModel([{ say: "Done." }, { say: "Done." }]);
  const billed = await startTurn("claude", subscriber(model.url)).outcome;
  expect(model.headers[0]["x-api-key"]).toBe(DUMMY_KEY);
  expect(billed.record.warning).toContain('executors.claude.env.ANTHROPIC_API_KEY to ""');

  const { record } = await startTurn("claude", subscriber(model.url, { ANTHROPIC_API_KEY: "" })).outcome;
  expect(model.headers[1].authorization).toBe(`Bearer ${SUBSCRIPTION}`);
  expect(model.headers[1]["x-api-key"]).toBeUndefined();
  expect(record.warning).toBeUndefined();
});

test.each([
  [403, "OAuth token has been revoked. Please obtain a new token."],
  [401, "OAuth token has expired."],
])("a Claude login that is refused with %d gets the login hint", async (status, message) => {
  const model = await scriptedModel(Array(20).fill({ status, message }));
  const { error } = await startTurn("claude", subscriber(model.url)).outcome;
  expect(error).toMatchObject({
    details: { reason: "not_logged_in" },
    hint: expect.stringContaining("auth login"),
  });
});

test("Codex gets CODEX_API_KEY only without a login of its own, and does not save it", async () => {
  exportKey("CODEX_API_KEY");
  const model = await scriptedModel([{ say: "Done." }, { say: "Done." }]);
  const entry = AGENTS.codex(home, model.url);
  const saved = join(home, ".codex/auth.json");
  writeFiles(home, { ".codex/config.toml": `model = "gpt-5.5"\nopenai_base_url = "${model.url}/v1"\n` });
  expect((await startTurn("codex", entry).outcome).error).toBeUndefined();
  expect(model.headers[0].authorization).toBe(`Bearer ${DUMMY_KEY}`);
  expect(existsSync(saved)).toBe(false);

  writeFiles(home, { ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: "dummy-login" }) });
  onTestFinished(() => rmSync(saved));
  await startTurn("codex", entry).outcome;
  expect(model.headers[1].authorization).toBe("Bearer dummy-login");
});
