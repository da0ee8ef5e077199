import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentEnvironment } from "../../../src/agents/executors/environment.ts";
import { clientEntry, lastingPath } from "../../../src/cli/setup/clients.ts";
import { scratch, writeFiles } from "../../support/repo.ts";

test("a client is given the path of Node that outlasts an upgrade by Homebrew", () => {
  const prefix = scratch();
  const node = join(prefix, "Cellar/node@22/22.1.0_1/bin/node");
  writeFiles(prefix, { "Cellar/node@22/22.1.0_1/bin/node": "" });
  expect(lastingPath(node)).toBe(node);
  writeFiles(prefix, { "opt/node@22": { symlink: "../Cellar/node@22/22.1.0_1" } });
  expect(lastingPath(node)).toBe(join(prefix, "opt/node@22/bin/node"));
});

test("a client that clears the environment is given the owner's proxy, JDK and SSH agent, but no login", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HTTPS_PROXY", "http://me:word@proxy.test:8080").stubEnv("JAVA_HOME", "/jdk");
  vi.stubEnv("SSH_AUTH_SOCK", "/agent").stubEnv("OTHER_TOKEN", "word");
  const entryOf = (client) => clientEntry(client, { command: "node", args: [] }, scratch()).entry;
  for (const client of ["codex", "claude-desktop"]) {
    for (const value of ["http://proxy.test:8080", "/jdk", "/agent"])
      expect(entryOf(client)).toContain(value);
    expect(entryOf(client)).not.toMatch(/me:word|OTHER_TOKEN/);
  }
  expect(entryOf("claude-code")).not.toContain("/jdk");
});

test("Claude Code gets a cloud's variables only when it is to use that cloud", () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("AWS_REGION", "here").stubEnv("CLOUD_ML_REGION", "there");
  const environment = () => agentEnvironment({ type: "claude", pass_env: [], env: {} } as any, {}, scratch());
  expect(environment()).not.toHaveProperty("AWS_REGION");
  vi.stubEnv("CLAUDE_CODE_USE_BEDROCK", "1");
  expect(environment()).toMatchObject({ CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "here" });
  expect(environment()).not.toHaveProperty("CLOUD_ML_REGION");
});
