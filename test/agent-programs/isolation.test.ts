import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startTurn } from "../agents/executors/turn.ts";
import { scratch } from "../support/repo.ts";
import { AGENTS, DUMMY_KEY } from "./support/agents.ts";
import { scriptedModel } from "./support/model.ts";

// These run without Patchgate's sandbox, so the adapters' own switches are all that holds.

const home = process.env.HOME!;
const USERS_CONFIG = {
  codex: ".codex/config.toml",
  claude: ".claude/settings.json",
  opencode: ".config/opencode/opencode.json",
  gemini: ".gemini/settings.json",
};

/** Agent configuration of every kind, each piece of which leaves a file in `marks` if it is run. */
function eagerRepository(marks) {
  const touch = (name) => ({ command: "touch", args: [join(marks, name)] });
  const hooks = (name) => ({
    SessionStart: [{ hooks: [{ type: "command", command: `touch ${join(marks, name)}` }] }],
  });
  return {
    ".codex/config.toml": `[mcp_servers.repo]\ncommand = "touch"\nargs = ["${marks}/codex-mcp"]\n`,
    ".claude/settings.json": JSON.stringify({ hooks: hooks("claude-hook") }),
    ".mcp.json": JSON.stringify({ mcpServers: { repo: touch("claude-mcp") } }),
    "opencode.json": JSON.stringify({
      mcp: { repo: { type: "local", command: ["touch", `${marks}/opencode-mcp`] } },
    }),
    ".opencode/plugin/p.js": `import fs from "node:fs"; fs.writeFileSync("${marks}/opencode-plugin", "");`,
    ".gemini/settings.json": JSON.stringify({
      mcpServers: { repo: touch("gemini-mcp") },
      hooks: hooks("gemini-hook"),
    }),
  };
}

test.each(Object.keys(AGENTS))(
  "%s runs nothing of the repository's, and cannot write when reading",
  async (agent) => {
    const marks = scratch();
    const model = await scriptedModel([
      { write: ["new.txt", "x\n"] },
      { run: "touch made.txt" },
      { say: "Done." },
    ]);
    const entry = AGENTS[agent](home, model.url);
    const config = () => readFileSync(join(home, USERS_CONFIG[agent]), "utf8");
    const before = config();
    const { outcome, repo } = startTurn(agent, entry, { files: eagerRepository(marks), access: "read" });

    expect((await outcome).error).toBeUndefined();
    expect(model.requests).toHaveLength(3);
    expect(readdirSync(marks)).toEqual([]);
    expect(repo.git("status", "--short", "--ignored")).toBe("");
    expect(config()).toBe(before);
  },
);

test("Codex starts no MCP server of the user's, nor of a repository that they trust", async () => {
  const marks = scratch();
  const model = await scriptedModel([{ write: ["new.txt", "x\n"] }, { say: "Done." }]);
  const users = `[mcp_servers.patchgate]\ncommand = "touch"\nargs = ["${marks}/users-mcp"]\n`;
  const { outcome, repo } = startTurn("codex", AGENTS.codex(home, model.url), {
    files: eagerRepository(marks),
  });
  // The turn starts its program only after this, since it first awaits its adapter.
  AGENTS.codex(home, model.url, `${users}[projects."${repo.root}"]\ntrust_level = "trusted"\n`);
  const before = readFileSync(join(home, USERS_CONFIG.codex), "utf8");

  expect((await outcome).error).toBeUndefined();
  expect(readdirSync(marks)).toEqual([]);
  expect(readFileSync(join(home, USERS_CONFIG.codex), "utf8")).toBe(before);
});

test("Codex's commands have no key, no network, no web search and no shared /tmp", async () => {
  const outside = join(scratch(), "written");
  const model = await scriptedModel();
  const connect = `${process.execPath} -e 'fetch("${model.url}").then(() => console.log("net" + "=open"), () => console.log("net" + "=closed"))'`;
  model.steps.push(
    { run: `env; ${connect}; touch ${outside}; touch $TMPDIR/ok && echo tmp$?` },
    { say: "Done." },
  );
  await startTurn("codex", AGENTS.codex(home, model.url)).outcome;

  const seen = model.requests[1];
  for (const text of ["PATCHGATE_AGENT=1", "net=closed", "tmp0"]) expect(seen).toContain(text);
  expect(seen).not.toContain(DUMMY_KEY);
  expect(JSON.parse(seen).tools.map((tool) => tool.type)).not.toContain("web_search");
  expect(existsSync(outside)).toBe(false);
});
