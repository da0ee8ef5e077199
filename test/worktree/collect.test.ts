import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { collectWorktrees, worktreeUsage } from "../../src/worktree/pool/collect.ts";
import { RECYCLES, createRepo, writeFiles } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

const SLOTS = new URL("../../src/worktree/pool/slots.ts", import.meta.url).href;

test("a worktree is collected once its owner is dead, and no link is followed", async () => {
  const repo = createRepo();
  const before = repo.fingerprint();
  const { store, leftovers } = await worktreesOf(repo);
  const { home } = store;
  const script = `import { createSlot } from "${SLOTS}"; console.log(createSlot(process.argv[1]).folder); process.stdin.resume();`;
  const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, home]);
  onTestFinished(() => void owner.kill());
  const folder = String(await once(owner.stdout, "data")).trim();
  writeFiles(folder, { "tree/out": { symlink: repo.root }, "tree/locked/file": "x" });
  chmodSync(join(folder, "tree/locked"), 0);

  expect(await collectWorktrees(home, { idle: true })).toEqual({ removed: 0, failures: [] });
  owner.kill("SIGKILL");
  await once(owner, "exit");
  expect(await collectWorktrees(home, { idle: false })).toEqual({ removed: 1, failures: [] });
  expect(leftovers()).toEqual([]);
  expect(repo.fingerprint()).toEqual(before);
});

test.skipIf(process.platform === "win32")(
  "the pool goes only when asked, and a worktree in use never",
  async () => {
    const { acquire, store } = await worktreesOf(createRepo());
    const [active, idle] = await Promise.all([acquire(), acquire()]);
    await idle.release();
    await collectWorktrees(store.home, { idle: false });
    expect(existsSync(idle.path)).toBe(RECYCLES);
    await collectWorktrees(store.home, { idle: true });
    const usage = await worktreeUsage(store.home);
    expect([usage.idle_bytes, usage.active_bytes > 0, active.files.read("f.txt")]).toEqual([
      0,
      true,
      "a\nb\nc\n",
    ]);
  },
);

test.skipIf(process.platform === "win32")(
  "folders nested deeper than a path can say are removed",
  async () => {
    const { acquire, leftovers } = await worktreesOf(createRepo({ "a/f.txt": "a\n" }));
    const worktree = await acquire();
    const nest = `for (let i = 0; i < 100; i++) { const n = "d".repeat(200); fs.mkdirSync(n); process.chdir(n); fs.writeFileSync("f", ""); }`;
    execFileSync(process.execPath, ["-e", nest], { cwd: worktree.files.path("a") });
    await worktree.release();
    expect(leftovers()).toEqual([]);
  },
);

test("a worktree's path leaves room for a socket", async () => {
  const repo = createRepo();
  const { path } = await (await worktreesOf(repo)).acquire();
  expect(path.length - join(repo.outside, ".state").length).toBeLessThan(20);
});
