import * as fs from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { managedWorkspaces, profiles } from "../../../src/base/db/workspaces.ts";
import { createSite, nodeProfile, toolCalls } from "../../support/gate.ts";
import { createRepo, scratch } from "../../support/repo.ts";

const MAKE = { validation: [{ name: "make test", argv: ["make", "test"] }] };

/** A site whose configuration is `text`, or does not exist. */
function siteWith(text?) {
  const site = createSite(createRepo({ Makefile: "test:\n\ttrue\n", "src/a.c": "" }));
  if (text === undefined) fs.rmSync(site.configFile);
  else fs.writeFileSync(site.configFile, typeof text === "function" ? text(site.repo) : text);
  return {
    ...site,
    saved: () => fs.readFileSync(site.configFile, "utf8"),
    init: async (args: string[] = [], options?) => {
      const { stdout, code } = await site.cli(["init", "--json", ...args], options);
      return { code, ...JSON.parse(stdout) };
    },
  };
}

test("it registers the repository from a subfolder, touches nothing in it, and can be repeated", async () => {
  const { repo, init, saved } = siteWith();
  const before = repo.fingerprint();
  expect(await init([], { cwd: repo.path("src") })).toMatchObject({
    code: 0,
    changed: true,
    profile: "added",
  });
  const text = saved();
  const { $schema, workspaces } = JSON.parse(text);
  expect(workspaces).toEqual([
    {
      id: "app",
      root: repo.root,
      allow_write: false,
      allow_unrelated_changes: true,
      validation: MAKE,
      commands: { test: ["make", "test"] },
    },
  ]);
  expect(JSON.parse(fs.readFileSync(new URL($schema), "utf8")).properties).toHaveProperty("workspaces");

  expect(await init()).toMatchObject({ changed: false, profile: "kept" });
  expect(saved()).toBe(text);
  await init(["--allow-write"]);
  expect(await init()).toMatchObject({ allow_write: true });
  expect(saved()).toBe(text.replace("false", "true"));
  expect(await init(["--no-allow-write"])).toMatchObject({ allow_write: false });
  expect(repo.fingerprint()).toEqual(before);
});

test("a linked file keeps its link, mode, mark, line endings and comments, and a taken id is avoided", async () => {
  const { configFile, init, saved } = siteWith();
  const target = join(scratch(), "dotfiles.json");
  fs.writeFileSync(target, '\uFEFF[\r\n  { "root": "/other/app" } // café\r\n]\r\n');
  fs.chmodSync(target, 0o664);
  fs.symlinkSync(target, configFile);
  await init(["--no-profile"]);
  expect(saved().replace(/\{\s+"id"[^}]*\}/, "ENTRY")).toBe(
    '\uFEFF[\r\n  { "root": "/other/app" }, // café\r\n  ENTRY\r\n]\r\n',
  );
  expect(saved()).toContain('"id": "app-2"');
  expect([fs.readlinkSync(configFile), fs.statSync(target).mode & 0o777]).toEqual([target, 0o664]);
});

test.each(["entry", "top level", "chat"])(
  "a profile from the %s is replaced only on request",
  async (source) => {
    const validation = nodeProfile("1");
    const { init, saved, db, repo } = siteWith(({ root }) =>
      JSON.stringify({
        workspaces: [{ root, ...(source === "entry" && { validation }) }],
        ...(source === "top level" && { validation }),
      }),
    );
    if (source === "chat") profiles.put(db, { root: repo.root, profile: validation });
    expect(await init()).toMatchObject({ profile: "kept", proposed: { profile: MAKE } });
    expect(saved()).not.toContain("make test");
    expect(await init(["--replace-profile"])).toMatchObject({ profile: "replaced" });
    expect(JSON.parse(saved()).workspaces[0].validation).toEqual(MAKE);
  },
);

test("a new workspace gets free commands, and is told so, unless the owner has said otherwise", async () => {
  const { stdout } = await siteWith().cli(["init"]);
  expect(stdout).toMatch(/confined, without your home[^]*test: make test[^]*`patchgate validate/);
  for (const [text, args] of [
    ["{}", ["--no-free-commands"]],
    ['{"free_commands": false}', []],
  ] as const) {
    expect(await siteWith(text).init([...args])).toMatchObject({ profile: "added", free_commands: false });
  }
});

test("a workspace that has a profile gains nothing unasked, and keeps the commands that it inherits", async () => {
  const site = siteWith(({ root }) =>
    JSON.stringify({
      $schema: "s",
      commands: { own: ["own"] },
      workspaces: [{ root, validation: nodeProfile("1") }],
    }),
  );
  const { init, saved } = site;
  expect(await init()).toMatchObject({ changed: false, free_commands: true, close_home: true });
  const { stdout } = await site.cli(["init", "--replace-profile"]);
  expect(stdout).toMatch(/may now run[^]*test: make test/);
  expect(JSON.parse(saved()).workspaces[0].commands).toEqual({ own: ["own"], test: ["make", "test"] });
  expect(await init(["--no-free-commands", "--no-close-home"])).toMatchObject({
    free_commands: false,
    close_home: false,
  });
});

test("a first profile takes away neither free commands nor a command of the same name", async () => {
  const { init, saved } = siteWith(({ root }) => JSON.stringify([{ root, commands: { test: ["mine"] } }]));
  expect(await init()).toMatchObject({ profile: "added", free_commands: true });
  expect(JSON.parse(saved())[0].commands).toEqual({ test: ["mine"] });
});

test("a managed workspace keeps its id, its permission and its project root's gates", async () => {
  const gates = { approval: "human", protected_paths: ["src/"] };
  const { init, saved, db, repo } = siteWith(({ outside }) =>
    JSON.stringify([{ kind: "project_root", root: outside, ...gates }]),
  );
  managedWorkspaces.insert(db, { id: "bound", root: repo.root, allow_write: true });
  await init(["--no-profile"]);
  expect(JSON.parse(saved())[1]).toEqual({ id: "bound", root: repo.root, allow_write: true, ...gates });
});

test("several at once all leave their entry", async () => {
  const { init, saved } = siteWith();
  const roots = [1, 2, 3, 4].map(() => createRepo().root);
  await Promise.all(roots.map((cwd) => init([], { cwd })));
  expect(new Set(JSON.parse(saved()).workspaces.map(({ root }) => root))).toEqual(new Set(roots));
});

test("a dry run and a refusal write nothing", async () => {
  const text = '[{"id": "taken", "root": "/other"}]';
  const { init, saved, repo, configFile } = siteWith(text);
  const before = repo.fingerprint();
  expect(await init(["--dry-run"])).toMatchObject({ code: 0, changed: true, dry_run: true });
  expect((await init(["--id", "taken"])).error.hint).toContain("--id");
  expect((await init(["--config", "patchgate.json"])).error.message).toContain("inside the repository");
  expect((await init([], { cwd: scratch() })).error.message).toContain("not in a git repository");
  expect([saved(), repo.fingerprint()]).toEqual([text, before]);

  fs.writeFileSync(configFile, "[{oops");
  expect(await init()).toMatchObject({ code: 2, error: { details: { file: configFile } } });
  expect(saved()).toBe("[{oops");
});

test("each JSON entry starts a server that has the workspace, from any folder and a bare environment", async () => {
  const { init, repo } = siteWith();
  const config = join(scratch(), `it's "mine" $HOME`, "config.json");
  const { clients } = await init(["--config", config, "--client", "claude-desktop", "cursor", "vscode"]);
  for (const { client: name, entry } of clients) {
    const launch = JSON.parse(entry)[name === "vscode" ? "servers" : "mcpServers"].patchgate;
    const client = new Client({ name, version: "0" });
    onTestFinished(() => client.close());
    await client.connect(new StdioClientTransport({ ...launch, cwd: "/" }));
    const { tasks } = await toolCalls(client, repo).call("list_tasks", { workspace_id: "app" });
    expect(tasks).toEqual([]);
  }
  expect(clients).toHaveLength(3);
});
