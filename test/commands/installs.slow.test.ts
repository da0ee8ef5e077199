import { expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { openCommands, sh } from "./support.ts";

test("a lock file that is behind says how to renew it", async () => {
  const lock = { name: "app", lockfileVersion: 3, packages: { "": { name: "app" } } };
  const repo = createRepo({
    "package.json": JSON.stringify({ name: "app", scripts: { test: "node -e 0" } }),
    "package-lock.json": JSON.stringify(lock),
    "lib/package.json": JSON.stringify({ name: "lib", version: "1.0.0" }),
    ".gitignore": "node_modules\n",
  });
  const gate = openCommands({}, repo);
  const manifest = { name: "app", scripts: { test: "node -e 0" }, dependencies: { lib: "file:lib" } };
  const patch_task_id = await gate.propose({ "package.json": JSON.stringify(manifest) });
  expect((await gate.run({ command: "test", patch_task_id })).detail).toContain("the command `lock`");
  const { task_id } = await gate.run({ command: "lock", patch_task_id, propose: true });
  expect((await gate.run({ command: "test", patch_task_id: task_id })).exit_code).toBe(0);
});

test("a prepared folder that a command fills anew is named once", async () => {
  const validation = {
    preparation: [{ name: "install", argv: sh("mkdir -p deps; touch deps/0") }],
    validation: [{ name: "test", argv: ["true"] }],
  };
  const argv = sh("for n in 1 2 3 4 5 6 7 8 9; do touch deps/$n; done");
  expect((await openCommands({ validation }).run({ argv, propose: true })).left_out).toEqual([
    { path: "deps", rule: "made_by_preparation" },
  ]);
});
