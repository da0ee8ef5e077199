import { expect, test } from "vitest";
import { diffTrees } from "../../../src/base/git/diff.ts";
import { openObjects } from "../../../src/base/git/objects.ts";
import { openPrivateStore, treeish } from "../../../src/base/git/private-store.ts";
import { openRepository } from "../../../src/base/git/repository.ts";
import { writeStoreCommit } from "../../../src/base/git/store-commit.ts";
import { createRepo, scratch } from "../../support/repo.ts";

test.each(["sha1", "sha256"])("a %s store holds a commit that the repository never sees", async (format) => {
  const big = "x".repeat(300_000);
  const repo = createRepo({ "dir/big.txt": big, "f.txt": "a\n" }, { init: [`--object-format=${format}`] });
  const before = repo.fingerprint();
  const store = await openPrivateStore(scratch(), await openRepository(repo.root));
  using objects = openObjects(store);
  const base = objects.tree(repo.head());
  expect((await base.content((await base.entry("dir/big.txt"))!.oid)).toString()).toBe(big);

  const files = [{ path: 'dir/"new" 測.txt', mode: "100644", content: Buffer.from("1\n2\n") }];
  const { commit, tree } = await writeStoreCommit(store, "refs/x/1", repo.head(), { files });
  const { changes, patch } = await diffTrees(store, repo.head(), commit);

  expect(changes).toMatchObject([{ path: files[0].path, before: undefined, additions: 2, deletions: 0 }]);
  expect(patch.toString()).toMatch(/^diff --git .*\+1\n\+2\n$/s);
  expect(await objects.tree(tree).names("dir")).toEqual(['"new" 測.txt', "big.txt"]);
  expect((await writeStoreCommit(store, "refs/x/2", null, { tree })).tree).toBe(tree);
  expect(repo.fingerprint()).toEqual(before);
});

test("an unborn base reads as an empty tree, and a missing object is named", async () => {
  const store = await openPrivateStore(scratch(), await openRepository(createRepo(null).root));
  using objects = openObjects(store);
  const empty = treeish(store.repository, null);
  expect(await objects.tree(empty).names("")).toEqual([]);
  expect((await writeStoreCommit(store, "refs/x/1", null, { tree: empty })).tree).toBe(empty);
  await expect(objects.tree("1".repeat(40)).names("")).rejects.toThrow(/1{40} is missing/);
});
