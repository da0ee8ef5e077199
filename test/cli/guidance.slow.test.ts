import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";

import { createSite, EDIT, nodeProfile } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { inTerminal, terminalTest } from "./support.ts";

async function submitted(site) {
  return JSON.parse((await site.cli(["submit", "--json"], { input: EDIT })).stdout).task_id.slice(0, 8);
}

function moveHead({ repo }) {
  repo.git("commit", "--allow-empty", "-m", "Move on");
}

function terminalOf({ repo, env }) {
  return { cwd: repo.root, env };
}

test("the help lists the commands in the order of use, within 80 columns", async () => {
  const { stdout } = await createSite().cli(["--help"]);
  expect(stdout).toMatch(
    /Set up:.* init .*Propose:.* submit .*Check:.* validate .*Decide:.* apply .* commit /s,
  );
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("refusals name commands, and speak to the person", async () => {
  const site = createSite(createRepo(), { require_pass: true });
  const id = await submitted(site);
  const apply = async (word = "APPLY") => (await site.cli(["apply", id, "--confirm", word])).stderr;
  expect(await apply("apply")).toContain("pass --confirm APPLY");
  expect(await apply()).toContain(`Run \`patchgate validate ${id}\` to get its verdict.`);
  site.configure({ require_pass: false, approval: "human" });
  expect(await apply()).toMatch(/Run `patchgate approve \w+` to answer it/);
  moveHead(site);
  expect(await apply()).toContain(`Run \`patchgate rebase ${id}\` to carry`);
  site.configure({ allow_write: false });
  expect(await apply()).toContain("`patchgate init --allow-write`");
  expect((await site.cli(["show", "zzz"])).stderr).toContain("`patchgate list`");
  expect((await site.cli(["submit"], { input: "" })).stderr.match(/The patch is empty/g)).toHaveLength(1);
});

test("the next step follows the verdict, the state and HEAD", async () => {
  const site = createSite(createRepo(), { validation: nodeProfile("process.exit(1)") });
  const id = await submitted(site);
  const next = async (command, ...flags) =>
    /^Next: (.*)/m.exec((await site.cli([command, id, ...flags])).stderr)?.[1];
  expect(await next("show")).toBe(`patchgate validate ${id}`);
  expect(await next("validate")).toContain(`submit --parent ${id}`);
  site.configure({ validation: nodeProfile("") });
  expect(await next("validate")).toContain(`apply ${id}`);
  expect((await site.cli(["validate", id])).stdout).toContain("--rerun");
  expect(await next("apply", "--confirm", "APPLY")).toContain(`commit ${id}`);
  await next("revert", "--confirm", "REVERT");
  moveHead(site);
  expect(await next("show")).toBe(`patchgate rebase ${id}`);
});

test("show prints a job's log", async () => {
  const site = createSite(createRepo(), { commands: { count: [process.execPath, "-p", "6 * 7"] } });
  const gate = site.open();
  const { task_id } = await gate.call("run_command", {
    workspace_id: "app",
    command: "count",
    wait_seconds: 0,
  });
  await gate.result(task_id);
  expect(await site.cli(["show", task_id])).toMatchObject({
    stdout: expect.stringMatching(/\n42\n/),
    stderr: expect.stringContaining("exit 0"),
  });
});

test("a request needs no quotes", async () => {
  const site = createSite();
  writeFileSync(
    site.configFile,
    JSON.stringify({ executors: { idle: { type: "command", argv: [process.execPath, "-e", ""] } } }),
  );
  const { stdout } = await site.cli(["generate", "add", "a", "median", "-e", "idle"]);
  expect(stdout).toContain("\nadd a median\n");
});

test("init prints the one-line entries, and says how to get the others", async () => {
  const { stdout } = await createSite().cli(["init"]);
  expect(stdout).toMatch(/claude mcp add .*codex mcp add .*cursor.*--client NAME/s);
  expect(stdout).not.toContain("mcpServers");
});

terminalTest("nobody is asked for a word that would be refused, and the ledger has the refusal", async () => {
  const site = createSite();
  const id = await submitted(site);
  moveHead(site);
  const { code, screen } = await inTerminal(`apply ${id}`, terminalOf(site));
  expect([code, screen]).toEqual([1, expect.stringMatching(/^BASE_MOVED/)]);
  expect((await site.cli(["log", "--refused"])).stdout).toMatch(/apply_controlled_patch +BASE_MOVED/);
});

terminalTest("init asks again after an answer that is neither yes nor no", async () => {
  const site = createSite(createRepo({ Makefile: "test:\n\ttrue\n" }));
  await inTerminal("init --client codex --free-commands --close-home", terminalOf(site), {
    "it follows HEAD.": "what",
    "what\r": "y",
    "on HEAD now?": "n",
  });
  expect(readFileSync(site.configFile, "utf8")).toContain("make test");
});

test("hints carry the flags without which their commands would be refused again", async () => {
  const site = createSite();
  const run = async (...args) => (await site.cli(args, { input: EDIT })).stderr;
  const id = await submitted(site);
  site.repo.write({ "f.txt": "a\nb\nc\nmine\n" });
  expect(await run("apply", id, "--confirm", "APPLY")).toContain(`\`patchgate rebase ${id} --at work_tree\``);
  const rebased = JSON.parse(
    (await site.cli(["rebase", id, "--at", "work_tree", "--json"])).stdout,
  ).task_id.slice(0, 8);
  expect(await run("commit", rebased, "-m", "Fix", "--branch", "it's", "--confirm", "COMMIT")).toContain(
    `\`patchgate commit ${rebased} -m MESSAGE --branch 'it'\\''s' --include-uncommitted\``,
  );
  expect((await site.cli(["show", rebased])).stdout).toContain(
    "Your uncommitted changes, which it builds on:\n  M f.txt",
  );
  expect((await site.cli(["list"])).stdout).toMatch(/\(revision 2\)\n.* superseded .*revision 1/);
  const deletion = "--- a/f.txt\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n";
  expect((await site.cli(["submit"], { input: deletion })).stderr).toContain(
    "This file has uncommitted changes.",
  );
});
