import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listen, sandboxTest } from "../base/process/support.ts";
import { applyApproved, steps } from "../changes/writes/steps-support.ts";
import { nodeProfile, until } from "../support/gate.ts";
import { createRepo, scratch } from "../support/repo.ts";
import { openCommands, sh } from "./support.ts";

sandboxTest("one call runs a test on a proposal, and shows its failure and a debug print", async () => {
  const suite = `
    const { test } = require("node:test");
    test("adds", () => { console.log("debug: here"); require("assert").equal(require("./add.js")(1, 2), 3); });
    for (let n = 0; n < 500; n++) test("passes " + n, () => {});`;
  const repo = createRepo({ "add.js": "module.exports = (a, b) => a + b;\n", "add.test.js": suite });
  const gate = openCommands({}, repo);
  const patch_task_id = await gate.propose({ "add.js": "module.exports = (a, b) => a - b;\n" });
  const before = repo.fingerprint();
  const argv = [process.execPath, "--test", "--test-reporter=tap", "add.test.js"];
  const result = await gate.run({ patch_task_id, argv });
  expect(result).toMatchObject({
    ready: true,
    exit_code: 1,
    sandboxed: true,
    failures: [{ name: "adds", path: "add.test.js" }],
    output: expect.stringContaining("debug: here"),
  });
  expect(result.output.length).toBeLessThanOrEqual(8000);
  expect(repo.fingerprint()).toEqual(before);
  expect((await gate.result(patch_task_id)).validation).toBeUndefined();

  const found = await gate.result(result.task_id, { view: "log", query: "PASSES 250" });
  expect(found).toMatchObject({ matches: 2, output: expect.stringMatching(/^\d+:ok 252 - passes 250$/m) });
});

sandboxTest("a free program has no network, no home and no protected file", async () => {
  const gate = openCommands({}, createRepo({ "f.txt": "a\n", ".env": "hidden-one\n" }));
  writeFileSync(join(process.env.HOME, "diary"), "hidden-two\n");
  const server = await listen();
  const script = `cat f.txt .env "$0/diary" "$1/.env"; git show HEAD:.env; git cat-file --batch-all-objects --batch; git -C "$1" show HEAD:.env; shift; "$@"`;
  const { output } = await gate.run({
    argv: sh(script, process.env.HOME, gate.repo.root, ...server.connect),
  });
  expect(output).toMatch(/^a\n/);
  expect(output).toContain("ECONNREFUSED");
  expect(output).not.toContain("hidden-");
  expect(server.connections()).toBe(0);
});

test("a free program runs wherever a named one does, unless the owner has forbidden it", async () => {
  const gate = openCommands({ sandbox: "off", validation: nodeProfile("") });
  expect(await gate.run({ argv: ["echo", "hi"] })).toMatchObject({ output: "hi\n", sandboxed: false });
  gate.configure({ free_commands: false, commands: { hello: ["echo", "hi"] } });
  expect((await gate.refused({ argv: ["true"] })).hint).toMatch(/hello.*--free-commands/);
});

test("a named command takes paths of the tree, and never an option", async () => {
  const repo = createRepo({ "f.txt": "a\n", "-n": "b\n", ".env": "c\n" });
  const gate = openCommands({ sandbox: "off", commands: { show: ["cat", "{paths}"] } }, repo);
  expect((await gate.run({ command: "show", paths: ["f.txt", "-n"] })).output).toBe("a\nb\n");
  for (const path of ["--help", "../app/f.txt", repo.path("f.txt"), ".env", "missing"])
    expect((await gate.refused({ command: "show", paths: [path] })).code).toBe("INVALID_ARGUMENT");
});

test("a named command can take the folders of its paths", async () => {
  const repo = createRepo({ "a/x.go": "", "a/y.go": "", "b/c.d/z.go": "" });
  const commands = { show: { argv: ["echo", "{paths}"], paths_as: "./{folder}" } };
  const gate = openCommands({ sandbox: "off", commands }, repo);
  const paths = ["a/x.go", "./a/y.go", "b/c.d"];
  expect((await gate.run({ command: "show", paths })).output).toBe("./a ./b/c.d\n");
});

test("a proposal runs together with the owner's uncommitted changes, and gets no revision by that", async () => {
  const repo = createRepo({ "f.txt": "a\n", "g.txt": "g\n" });
  const gate = openCommands({ sandbox: "off", commands: { show: ["cat", "f.txt", "g.txt"] } }, repo);
  const patch_task_id = await gate.propose({ "f.txt": "model\n" });
  repo.write({ "g.txt": "mine\n" });
  const before = repo.fingerprint();
  const { output } = await gate.run({ command: "show", patch_task_id, at: "work_tree" });
  expect(output).toBe("model\nmine\n");
  expect(repo.fingerprint()).toEqual(before);
  expect(await gate.result(patch_task_id)).not.toHaveProperty("superseded_by");
});

sandboxTest("a repeated free program sees its own proposal, also at the checkout's path", async () => {
  const repo = createRepo({ "f.txt": "a\n", ".gitignore": "granted\ndeps\n", "package.json": "1\n" });
  repo.write({ "granted/g.txt": "g\n" });
  const preparation = [{ name: "install", argv: sh("cp package.json deps") }];
  const validation = { ...nodeProfile(""), preparation };
  const gate = openCommands({ free_commands: true, validation }, repo);
  const argv = sh(`cat f.txt "$0/f.txt" deps`, repo.root);
  const output = async (files) => (await gate.run({ argv, patch_task_id: await gate.propose(files) })).output;
  expect(await output({ "f.txt": "1\n" })).toBe("1\n1\n1\n");
  expect(await output({ "f.txt": "2\n" })).toBe("2\n2\n1\n");
  expect(await output({ "f.txt": "3\n", "package.json": "3\n" })).toBe("3\n3\n3\n");
  // With a grant inside the checkout, each file of the worktree is mounted there by itself.
  gate.configure({ free_commands: true, validation, sandbox_allow: { read: [repo.path("granted")] } });
  expect(await output({ "f.txt": "4\n" })).toBe("4\n4\n1\n");
  expect(await output({ "f.txt": "5\n" })).toBe("5\n5\n1\n");
});

test("a preparation step that fails is not taken for the command of the same name", async () => {
  const preparation = [{ name: "build", argv: sh("exit 7") }];
  const commands = { build: sh("exit 0") };
  const gate = openCommands({ sandbox: "off", commands, validation: { ...nodeProfile(""), preparation } });
  expect(await gate.run({ command: "build" })).toMatchObject({ exit_code: 7, failed_preparation: "build" });
});

test("ignored files stay between commands, and preparation runs once", async () => {
  const preparation = [{ name: "install", argv: sh("mkdir -p out; echo prepared >> out/log") }];
  const commands = { build: sh("echo built >> out/log; cat f.txt out/log; echo spoilt > f.txt") };
  const gate = openCommands(
    { sandbox: "off", commands, validation: { ...nodeProfile(""), preparation } },
    createRepo({ "f.txt": "a\n", ".gitignore": "out\n" }),
  );
  await gate.run({ command: "build" });
  expect((await gate.run({ command: "build" })).output).toBe("a\nprepared\nbuilt\nbuilt\n");
  expect((await gate.run({ command: "build", fresh: true })).output).toBe("a\nprepared\nbuilt\n");
});

test("what a command changes in the work tree becomes a proposal, less what the policy forbids", async () => {
  const repo = createRepo({ "f.txt": "a\n", "g.txt": "g\n", "old.txt": "old\n" });
  const commands = { tidy: sh(`cat g.txt "$0" >> f.txt; printf 'a\\0' > old.txt`, "{paths}") };
  const gate = openCommands({ sandbox: "off", commands }, repo);
  repo.write({ "g.txt": "mine\n", "named.txt": "named\n", "other.txt": "other\n" });
  const result = await gate.run({ command: "tidy", paths: ["named.txt"], at: "work_tree", propose: true });
  expect(result).toMatchObject({
    exit_code: 0,
    left_out: [{ path: "old.txt" }],
    notes: [expect.stringContaining("other.txt")],
    proposal: { files: [{ path: "f.txt" }], uncommitted: [{ path: "g.txt" }, { path: "named.txt" }] },
  });
  expect((await gate.result(result.task_id)).left_out).toEqual(result.left_out);
  await gate.apply(result.task_id);
  expect([repo.read("f.txt"), repo.read("old.txt")]).toEqual(["a\nmine\nnamed\n", "old\n"]);
});

test("a command's moves and deletes become steps, and what is left out is named from then on", async () => {
  const files = {
    a: "1\n2\n3\n4\n",
    b: "b\n",
    "logo.png": "\0",
    "new.png": "\0new",
    mine: "mine\n",
    run: "",
  };
  const script = "mv a x; echo 5 >> x; rm b mine; mv new.png logo.png; chmod +x run; ln -s x link";
  const gate = openCommands(
    { sandbox: "off", commands: { tidy: sh(script) }, validation: nodeProfile("") },
    createRepo(files),
  );
  gate.repo.write({ mine: "edited\n" });
  const { task_id, proposal, left_out } = await gate.run({ command: "tidy", at: "work_tree", propose: true });
  expect(proposal).toMatchObject({
    owner_steps: steps("b> logo.png> a>x new.png>logo.png +run"),
    files: [{ path: "x", additions: 1 }],
  });
  expect(left_out).toEqual([
    { path: "link", rule: "symlink" },
    { path: "mine", rule: "uncommitted" },
  ]);

  const child = await gate.propose({ other: "" }, { parent_task_id: task_id });
  expect((await gate.validate(child)).left_out).toEqual(
    ["link", "mine"].map((path) => expect.stringContaining(path)),
  );
  await applyApproved(gate, child);
  expect(["x", "logo.png", "mine"].map(gate.repo.read)).toEqual(["1\n2\n3\n4\n5\n", "\0new", "edited\n"]);
});

test("a command's new text has the limit of a patch, and a large file that it moves is none", async () => {
  const commands = {
    grow: sh("yes 123456789 | head -c 30000000 > new.txt"),
    move: sh("mv big.txt moved.txt"),
  };
  const gate = openCommands(
    { sandbox: "off", commands },
    createRepo({ "big.txt": `${"x".repeat(999)}\n`.repeat(9000) }),
  );
  expect((await gate.run({ command: "grow", propose: true })).error.code).toBe("LIMIT_EXCEEDED");
  expect((await gate.run({ command: "move", propose: true })).proposal.owner_steps).toEqual(
    steps("big.txt>moved.txt"),
  );
});

test("each poll of a long command gives only what is new", async () => {
  const go = join(scratch(), "go");
  const commands = {
    slow: sh(`echo first; until [ -e "$0" ]; do sleep 0.05; done; echo second; exit 2`, go),
  };
  const gate = openCommands({ sandbox: "off", commands });
  const { task_id, output } = await gate.run({ command: "slow", wait_seconds: 0 });
  let seen = output;
  const poll = () => gate.call("task_result", { task_id, wait_seconds: 0 });
  await until(async () => (seen += (await poll()).output) === "first\n");
  expect(await poll()).toMatchObject({ ready: false, output: "" });
  writeFileSync(go, "");
  expect(await gate.result(task_id)).toMatchObject({ exit_code: 2, output: "second\n" });
});

sandboxTest("the terminal runs a program on a proposal, and exits as it did", async () => {
  const gate = openCommands();
  const id = (await gate.submit()).slice(0, 8);
  const ran = await gate.cli(["run", id, "--", ...sh("cat f.txt; exit 7", "--json")]);
  expect(ran).toMatchObject({ code: 7, stdout: "a\nB\nc\n", stderr: expect.stringContaining("exit 7") });
  expect(await gate.cli(["run", "npm", "test"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("run -- npm test"),
  });
});
