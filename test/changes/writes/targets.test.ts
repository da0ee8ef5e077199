import { chmodSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

test("an edit hidden by an index flag is not overwritten", async () => {
  const gate = await openGate();
  const id = await gate.submit();
  gate.repo.write({ "f.txt": "mine\n" });
  for (const flag of ["--assume-unchanged", "--skip-worktree"]) {
    gate.repo.git("update-index", flag, "f.txt");
    expect(await gate.refusedApply(id)).toMatchObject({
      code: "WORKTREE_DIRTY",
      details: { paths: ["f.txt"] },
    });
  }
});

test("nothing untracked in a new file's way is replaced or followed", async () => {
  const repo = createRepo({ ".gitignore": "dir\n" });
  const gate = await openGate(repo);
  const id = await gate.propose({ "dir/new": "x\n" });
  const elsewhere = join(repo.outside, "elsewhere");
  mkdirSync(elsewhere);
  const obstacles = [
    { "dir/new": "ignored, and mine\n" },
    { "dir/new/inner": "" },
    { "dir/new": { symlink: join(elsewhere, "dangling") } },
    { dir: "a file" },
    { dir: { symlink: elsewhere } },
    { "dir/.git/HEAD": "" },
  ];
  for (const files of obstacles) {
    repo.write(files);
    expect((await gate.refusedApply(id)).code, JSON.stringify(files)).toBe("WORKTREE_DIRTY");
    rmSync(repo.path("dir"), { recursive: true });
  }
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("a file keeps its permissions", async () => {
  const gate = await openGate();
  chmodSync(gate.repo.path("f.txt"), 0o440);
  await gate.apply(await gate.submit());
  expect(statSync(gate.repo.path("f.txt")).mode & 0o777).toBe(0o440);
});
