import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { writeStoreCommit } from "../../src/base/git/store-commit.ts";
import { collectWorktrees, worktreeUsage } from "../../src/worktree/pool/collect.ts";
import { lacks } from "../support/programs.ts";
import { RECYCLES, createRepo } from "../support/repo.ts";
import { uncommittedTree, worktreesOf } from "./support.ts";

const ATTRIBUTES = "*.bin filter=lfs -text\n";

function withLfs(...install) {
  const repo = createRepo({ ".gitattributes": ATTRIBUTES });
  repo.git("lfs", "install", "--local", "--skip-repo", ...install);
  repo.commit({ "a.bin": "content a\n", "far/b.bin": "content b\n", "empty.bin": "" });
  return repo;
}

describe.skipIf(lacks("git", "lfs", "version"))("Git LFS", () => {
  test.each([[[]], [["--skip-smudge"]]])("local content is provided (installed with %j)", async (install) => {
    const repo = withLfs(...install);
    const before = repo.fingerprint();
    const { acquire, changes, show } = await worktreesOf(repo);
    const first = await acquire();
    expect([first.files.read("a.bin"), first.files.git("status", "--porcelain")]).toEqual([
      "content a\n",
      "",
    ]);
    first.files.write({ "a.bin": "edited\n", "far/b.bin": "content b\n" });
    const tree = await first.capture();
    expect([await changes(tree), await show(`${tree}:a.bin`)]).toEqual([["M a.bin"], "edited"]);
    first.files.commit();
    await first.release();

    const second = await acquire();
    expect([second.path === first.path, second.files.read("a.bin")]).toEqual([RECYCLES, "content a\n"]);
    expect(repo.fingerprint()).toEqual(before);
  });

  test("the first LFS file reaches a recycled worktree", async () => {
    const repo = withLfs();
    const { acquire } = await worktreesOf(repo);
    await (await acquire(repo.git("rev-parse", "HEAD~"))).release();
    expect((await acquire()).files.read("a.bin")).toBe("content a\n");
  });

  test("missing content is named, and the owner can run with pointers", async () => {
    const repo = withLfs();
    rmSync(repo.path(".git/lfs"), { recursive: true });
    const before = repo.fingerprint();
    const { acquire, changes } = await worktreesOf(repo);
    await expect(acquire()).rejects.toThrow(
      /a\.bin, far\/b\.bin is not stored locally.*git lfs fetch.*worktrees\.lfs/,
    );
    const worktree = await acquire(undefined, { lfs: false });
    expect(worktree.files.read("a.bin")).toMatch(/^version https/);
    expect(await changes(await worktree.capture())).toEqual([]);
    expect(repo.fingerprint()).toEqual(before);
  });

  test("an uncommitted change reaches a worktree, and is kept outside the user's storage until gc", async () => {
    const repo = withLfs();
    repo.write({ "a.bin": "not committed\n" });
    const before = repo.fingerprint();
    const { acquire, store } = await worktreesOf(repo);
    const { commit } = await writeStoreCommit(store, "refs/test/dirty", repo.head(), {
      tree: await uncommittedTree(store),
    });
    const worktree = await acquire(commit);
    expect(worktree.files.read("a.bin")).toBe("not committed\n");
    const bytesAfterGc = async () => {
      await collectWorktrees(store.home, { idle: true });
      return (await worktreeUsage(store.home)).cache_bytes;
    };
    expect(await bytesAfterGc()).toBeGreaterThan(0);
    await worktree.release();
    expect(await bytesAfterGc()).toBe(0);
    expect(repo.fingerprint()).toEqual(before);
  });
});
