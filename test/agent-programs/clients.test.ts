import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createSite } from "../support/gate.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { AGENTS } from "./support/agents.ts";
import { scriptedModel } from "./support/model.ts";

/** A client with a home of its own, and the entry that `init` prints for it, with a path that needs quoting. */
async function userOf(agent, client) {
  const [home, bin] = [scratch(), scratch()];
  const model = await scriptedModel([{ say: "Done." }]);
  const { argv, env } = AGENTS[agent](home, model.url);
  const launcher = `#!/bin/sh\nexec ${argv.map((word) => `"${word}"`).join(" ")} "$@"\n`;
  writeFiles(bin, { [agent]: { text: launcher, executable: true } });
  const site = createSite();
  const config = join(scratch(), `it's "my" $config.json`);
  const { stdout } = await site.cli(["init", "--json", "--config", config, "--client", client]);
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(delimiter);
  const shell = async (line) => {
    const options = { cwd: site.repo.root, env: { ...env, PATH, HOME: home } };
    const output = await promisify(execFile)("/bin/sh", ["-c", `${line} </dev/null`], options);
    return output.stdout + output.stderr;
  };
  return { home, config, model, shell, entry: JSON.parse(stdout).clients[0].entry };
}

test("Claude Code offers the tools to its model after the printed command", async () => {
  const { shell, entry, model } = await userOf("claude", "claude-code");
  await shell(entry);
  // Otherwise Claude Code starts its turn without a server that is slow to connect.
  await shell("CLAUDE_CODE_MCP_STARTUP_WAIT_MS=60000 claude --print Hello");
  expect(model.requests[0].includes("mcp__patchgate__list_workspaces")).toBe(true);
});

test("Codex connects after the printed command", async () => {
  const { shell, entry, config } = await userOf("codex", "codex");
  await shell(entry);
  // Codex holds MCP tools back until its model searches for them. `required` makes it fail without the server.
  const turn = "codex exec -c mcp_servers.patchgate.required=true Hello";
  expect(await shell(turn)).toContain("Done.");
  writeFileSync(config, "broken");
  await expect(shell(turn)).rejects.toThrow(/MCP server.*patchgate/);
});

test("OpenCode connects with the printed entry", async () => {
  const { shell, entry, home } = await userOf("opencode", "opencode");
  const file = join(home, ".config/opencode/opencode.json");
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), ...JSON.parse(entry) }));
  expect(await shell("opencode mcp list")).toMatch(/patchgate.*(?<!dis)connected/);
});
