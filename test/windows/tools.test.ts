import { join } from "node:path";
import { expect, test } from "vitest";
import { TOOLS } from "../../src/mcp/tools.ts";
import { createSite } from "../support/gate.ts";
import { scratch, writeFiles } from "../support/repo.ts";
import { createWindowsRepo, createWindowsSite, launcher, profileOf } from "./support.ts";

const FILE = "my docs/résumé.txt";
const FILES = { [FILE]: "a\r\nb\r\nc\r\n", ".env": "TOKEN=1\r\n" };
const EDIT = { edits: [{ path: FILE, old_text: "b\n", new_text: "B\n" }] };
const app = { workspace_id: "app" };

const called = new Set();

async function connect(site) {
  const gate = await site.connect();
  const callTool = gate.client.callTool.bind(gate.client);
  gate.client.callTool = (request) => (called.add(request.name), callTool(request));
  return gate;
}

test("the reading tools, on HEAD and on the checkout", async () => {
  const { call, repo, attempt } = await connect(createWindowsSite(FILES));
  repo.write({ "new.txt": "fresh\r\n" });
  const text = async (name, args) => JSON.stringify(await call(name, { ...app, ...args }));
  expect((await call("list_workspaces")).workspaces).toMatchObject([{ root: repo.root, head: repo.head() }]);
  expect(await text("workspace_snapshot", {})).toContain("résumé.txt");
  expect(await text("read_files", { paths: [FILE] })).toContain(String.raw`a\nb\nc`);
  expect(await text("read_files", { paths: ["new.txt"], at: "work_tree" })).toContain("fresh");
  expect(await text("search_workspace", { query: "B", ignore_case: true })).toContain(FILE);
  expect(await text("search_workspace", { query: "fresh", at: "work_tree" })).toContain("new.txt");
  expect(await text("git_history", { path: FILE })).toContain("Start");
  expect(await text("git_history", { view: "blame", path: FILE })).toContain(repo.head().slice(0, 7));
  for (const path of [".env", ".ENV", ".env.", ".env ", ".env::$DATA", "ENV~1", "my docs\\..\\.env"]) {
    const result = await attempt("read_files", { ...app, paths: [path], at: "work_tree" });
    expect(JSON.stringify(result), path).not.toContain("TOKEN");
  }
});

test("a proposal is validated through npm, rebased, applied, reverted and committed, and CRLF stays", async () => {
  const gate = await connect(
    createWindowsSite({
      ...FILES,
      "package.json": JSON.stringify({ scripts: { test: "node check.cjs" } }),
      "check.cjs": `process.exit(require("fs").readFileSync("${FILE}", "utf8") === "a\\r\\nB\\r\\nc\\r\\n" ? 0 : 3)`,
    }),
  );
  const { call, repo } = gate;
  await call("configure_validation_profile", {
    ...app,
    profile: profileOf("npm", "test"),
    confirmation: "CONFIGURE",
  });
  const before = repo.fingerprint();
  const [wrong, right] = [await gate.propose({ "deep/new.txt": "x\n" }), await gate.submit(EDIT)];
  expect(await gate.validate(wrong)).toMatchObject({ status: "FAIL", steps: [{ exit_code: 3 }] });
  expect(await gate.validate(right)).toMatchObject({ status: "PASS", sandboxed: false, cleanup: "success" });
  expect(await call("audit_task", { task_id: right, export: true })).toHaveProperty("evidence_pack");
  expect(repo.fingerprint()).toEqual(before);

  expect((await gate.refusedApply(wrong)).code).toBe("VALIDATION_FAILED");
  await call("apply_controlled_patch", {
    patch_task_id: wrong,
    confirmation: "APPLY",
    despite_failure: true,
  });
  expect(repo.read("deep/new.txt")).toBe("x\r\n");
  await gate.revert(wrong);
  expect(repo.git("status", "--short")).toBe("");

  repo.commit({ "other.txt": "" });
  const { task_id, tree } = await call("rebase_controlled_patch", { patch_task_id: right });
  await gate.apply(task_id);
  await gate.commit(task_id, "Grüße");
  expect([repo.read(FILE), repo.git("show", `HEAD:${FILE}`)]).toEqual(["a\r\nB\r\nc\r\n", "a\nB\nc"]);
  expect([repo.git("log", "-1", "--format=%T %s"), repo.git("status", "--short")]).toEqual([
    `${tree} Grüße`,
    "",
  ]);
  expect((await call("list_tasks", app)).tasks).toHaveLength(3);
});

test("names that Windows cannot keep, or keeps as another, are rejected", async () => {
  const gate = await connect(createWindowsSite(FILES));
  for (const path of ["aux.c", "x.", "x ", ".env::$DATA", "a?b", "C:/x", "GIT~1/config", "My Docs/x"]) {
    const { code } = await gate.refusedSubmit({ edits: [{ path, content: "x\n" }] });
    expect(code, path).toBe("PATCH_REJECTED");
  }
});

test("named commands run through a batch file, with their paths as they are, and a free one can be forbidden", async () => {
  // Wine's cmd.exe drops a lone percent sign, so there is none here.
  const odd = "a&b (1) ^!.txt";
  const show = `console.log(JSON.stringify(process.argv.slice(2))); require("fs").writeFileSync("out.txt", "made\\r\\n")`;
  const commands = { show: ["./tools/show", "{paths}"] };
  const files = {
    [odd]: "",
    ...Object.fromEntries(
      Object.entries(launcher("show", show)).map(([name, text]) => [`tools/${name}`, text]),
    ),
  };
  const gate = await connect(createWindowsSite(files, { commands, free_commands: false }));
  const { task_id } = await gate.call("run_command", { ...app, command: "show", paths: [odd] });
  expect((await gate.result(task_id, { view: "log" })).output).toBe(`${JSON.stringify([odd])}\n`);
  const job = await gate.call("run_command", { ...app, command: "show", propose: true, wait_seconds: 0 });
  expect(await gate.result(job.task_id)).toMatchObject({
    proposal: { files: [{ path: "out.txt" }] },
  });
  expect((await gate.refusal("run_command", { ...app, argv: ["node"] })).code).toBe("UNSUPPORTED_ACTION");
});

test("an agent behind a batch file gets its whole prompt", async () => {
  const bin = join(scratch(), "Program Files");
  const agent = `
    const prompt = process.argv[2];
    const [, name] = /write (\\w+)\\n& then stop/.exec(prompt) ?? [];
    if (name) require("fs").writeFileSync(name + ".txt", "x\\n");
    console.log(prompt.includes("look\\nround") ? "All is well." : "Done.");`;
  writeFiles(bin, launcher("agent", agent));
  const executors = { mine: { type: "command", argv: [join(bin, "agent"), "{prompt}"] } };
  const gate = await connect(createWindowsSite(FILES, {}, { executors }));
  const run = async (name, args) =>
    gate.result((await gate.call(name, { executor: "mine", ...args })).task_id);
  const first = await run("generate_controlled_patch", { ...app, change_request: "write one\n& then stop" });
  expect(first).toMatchObject({ files: [{ path: "one.txt" }], confined: false });
  const change_request = `write two\n& then stop${" long".repeat(2000)}`;
  const second = await run("refine_controlled_patch", { patch_task_id: first.task_id, change_request });
  expect(second.files.map(({ path }) => path)).toContain("two.txt");
  const { task_id, review_output } = await run("run_task", { ...app, instruction: "look\nround" });
  expect(review_output).toContain("All is well.");
  expect(await gate.call("control_task", { task_id, action: "accept" })).toMatchObject({
    state: "completed",
  });
});

test("projects are created and bound below a root, however its path is spelt", async () => {
  const repo = createWindowsRepo(FILES);
  const site = createSite(repo);
  site.configure({}, { workspaces: [{ kind: "project_root", root: repo.outside }] });
  const { call, attempt } = await connect(site);
  const bind = (project_path) => call("bind_project", { project_path, confirmation: "BIND" });
  const bound = await bind(repo.root.replaceAll("\\", "/").toLowerCase());
  expect(bound.root).toBe(repo.root);
  expect(await bind(repo.root)).toEqual(bound);
  const { workspace_id } = await call("create_project", {
    parent: repo.outside,
    name: "new",
    confirmation: "CREATE",
  });
  expect(await call("authorize_workspace_write", { workspace_id, confirmation: "AUTHORIZE" })).toMatchObject({
    allow_write: true,
  });
  for (const name of ["aux", "x."]) {
    expect(
      await attempt("create_project", { parent: repo.outside, name, confirmation: "CREATE" }),
      name,
    ).toHaveProperty("error.code", "INVALID_ARGUMENT");
  }
});

test("Codex's conversations are listed through its batch file", async () => {
  const bin = scratch();
  const server = `
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const data = [{ id: "t1", preview: "Hello", updatedAt: 1, cwd: [params?.cwd].flat()[0] }];
      if (id !== undefined) console.log(JSON.stringify({ id, result: method === "thread/list" ? { data } : {} }));
    });`;
  writeFiles(bin, launcher("stand-in", server));
  const { call } = await connect(
    createWindowsSite(FILES, {}, { executors: { codex: { argv: [join(bin, "stand-in")] } } }),
  );
  expect((await call("list_executor_threads", app)).threads).toMatchObject([
    { thread_id: "t1", title: "Hello" },
  ]);
});

test("the tests above have called every tool", () => {
  expect([...called].toSorted()).toEqual(TOOLS.map(({ name }) => name).toSorted());
});
