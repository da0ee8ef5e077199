import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { sandboxTest } from "../base/process/support.ts";
import { answer } from "../mcp/support.ts";
import { createSite, toolCalls } from "../support/gate.ts";
import { createRepo, scratch, writeFiles } from "../support/repo.ts";

// Scenes of real work: `init` sets the project up, a real client makes the calls, and the owner has an edit of their own.

const OWN_EDIT = { "NOTES.md": "half a thought\n" };

async function startDay(repo) {
  repo.commit({ "NOTES.md": "" });
  repo.write(OWN_EDIT);
  const site = createSite(repo);
  writeFileSync(site.configFile, "{}");
  expect((await site.cli(["init", "--allow-write"])).code).toBe(0);
  const { client } = await site.connect();
  const cost = { calls: 0, characters: 0 };
  const callTool = async (request) => {
    const result: any = await client.callTool(request);
    // How often a run is polled depends on the machine.
    if (result.structuredContent?.ready !== false) {
      cost.calls += 1;
      cost.characters += JSON.stringify(request.arguments).length + result.content[0].text.length;
    }
    return result;
  };
  const chat = toolCalls({ callTool }, repo);
  const run = async (args) => {
    const result = await chat.call("run_command", { workspace_id: "app", wait_seconds: 45, ...args });
    return result.ready ? result : chat.result(result.task_id);
  };
  const pass = async (id) => expect(await chat.validate(id)).toMatchObject({ status: "PASS" });
  return { ...site, ...chat, run, pass, cost };
}

function npmProject() {
  const repo = createRepo({
    ".gitignore": "node_modules\n",
    ".npmrc": "offline=true\nupdate-notifier=false\n",
    "package.json": JSON.stringify({
      name: "shop",
      scripts: { test: "node --test" },
      dependencies: { tax: "file:tax-1.tgz" },
    }),
    "cart.js":
      'const tax = require("tax");\nexports.total = (prices) => tax(prices.reduce((a, b) => a + b));\n',
    "cart.test.js": `const { test } = require("node:test");
const assert = require("node:assert");
const { total } = require("./cart.js");
test("adds", () => assert.equal(total([1, 2]), 6));
`,
  });
  for (const version of [1, 2]) {
    const source = scratch();
    writeFiles(source, {
      "package/package.json": JSON.stringify({ name: "tax", version: `${version}.0.0` }),
      "package/index.js": "module.exports = (n) => 2 * n;\n",
    });
    execFileSync("tar", ["-czf", repo.path(`tax-${version}.tgz`), "-C", source, "package"]);
  }
  execFileSync("npm", ["install", "--package-lock-only", "--no-audit"], { cwd: repo.root });
  return repo;
}

const edit = (path, old_text, new_text) => ({ path, old_text, new_text });

sandboxTest(
  "a one-line fix with a test and a debug print takes at most 10 calls and 20,000 characters",
  async () => {
    const day = await startDay(npmProject());
    await day.call("workspace_snapshot", { workspace_id: "app" });
    await day.call("read_files", { workspace_id: "app", paths: ["cart.js", "cart.test.js"] });
    const print = 'console.log("debug", Object.keys(exports));\n';
    const probe = await day.submit({
      title: "Total an empty cart",
      edits: [
        edit(
          "cart.test.js",
          'test("adds"',
          'test("is empty", () => assert.equal(total([]), 0));\ntest("adds"',
        ),
        edit("cart.js", "a + b));\n", `a + b));\n${print}`),
      ],
    });
    const oneTest = { command: "test", paths: ["cart.test.js"] };
    expect(await day.run({ patch_task_id: probe, ...oneTest })).toMatchObject({
      failures: [{ name: "is empty" }],
      output: expect.stringContaining("debug [ 'total' ]"),
    });
    const edits = [edit("cart.js", print, ""), edit("cart.js", "a + b)", "a + b, 0)")];
    const fix = await day.submit({ parent_task_id: probe, edits });
    expect((await day.run({ patch_task_id: fix, ...oneTest })).exit_code).toBe(0);
    await day.pass(fix);
    expect((await day.result(fix)).output).not.toContain("debug");
    await day.apply(fix);
    expect(day.cost.calls).toBeLessThanOrEqual(10);
    expect(day.cost.characters).toBeLessThanOrEqual(20_000);
  },
);

sandboxTest(
  "a dependency bump, then an answered review, make two commits beside the owner's edit",
  async () => {
    const day = await startDay(npmProject());
    const manifest = await day.submit({ edits: [edit("package.json", "tax-1", "tax-2")] });
    const { task_id: bump } = await day.run({ patch_task_id: manifest, command: "lock", propose: true });
    await day.pass(bump);
    await day.apply(bump);
    await day.commit(bump, "Bump tax");
    expect(day.repo.git("show", "HEAD:package-lock.json")).toContain('"2.0.0"');

    const feature = await day.submit({
      title: "Count the items",
      edits: [
        { path: "count.js", content: "module.exports = (prices) => prices.length;\n" },
        edit("cart.js", "exports.total", 'exports.n = require("./count.js");\nexports.total'),
      ],
    });
    await day.cli(["comment", feature, "--path", "cart.js", "--line", "2", "Call it count."]);
    expect((await day.result(feature)).comments).toMatchObject([{ body: "Call it count.", line: 2 }]);
    const revised = await day.submit({
      parent_task_id: feature,
      edits: [edit("cart.js", "exports.n ", "exports.count ")],
    });
    await day.pass(revised);
    await day.apply(revised);
    await day.call("commit_controlled_patch", { patch_task_id: revised, confirmation: "COMMIT" });
    expect(day.repo.git("log", "-2", "--format=%s")).toBe("Count the items\nBump tax");
    expect([day.repo.git("status", "--short"), day.repo.read("NOTES.md")]).toEqual([
      " M NOTES.md",
      OWN_EDIT["NOTES.md"],
    ]);
  },
);

sandboxTest(
  "a C header is renamed by following the refusal's own steps, and the owner's other edit stays out",
  async () => {
    const day = await startDay(
      createRepo({
        ".gitignore": "app\n",
        Makefile: "test:\n\tcc -o app main.c && ./app\n",
        "util.h": "#define ANSWER 0\n",
        "main.c": '#include "util.h"\nint main(void) { return ANSWER; }\n',
      }),
    );
    const { next } = await day.refusedSubmit(
      "diff --git a/util.h b/answer.h\nsimilarity index 100%\nrename from util.h\nrename to answer.h\n",
    );
    const { operation, arguments: args } = next.find((step) => step.operation);
    const { task_id: patch_task_id } = await day.call(operation, args);
    const { failures } = await day.run({ patch_task_id, command: "test" });
    expect(failures).toMatchObject([{ path: "main.c", line: 1 }]);

    const argv = ["sed", "-i", "s/util.h/answer.h/", "main.c"];
    const { task_id } = await day.run({ patch_task_id, propose: true, argv });
    await day.pass(task_id);
    const { details } = await day.refusedApply(task_id);
    answer(day.open(), details.request_id);
    await day.apply(task_id);
    await day.commit(task_id);
    expect(day.repo.git("show", "--format=", "--name-status")).toBe("R100\tutil.h\tanswer.h\nM\tmain.c");
    expect(day.repo.git("status", "--short")).toBe(" M NOTES.md");
  },
);
