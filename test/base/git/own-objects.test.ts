import { expect, test } from "vitest";
import { diffTrees } from "../../../src/base/git/diff.ts";
import { compactObjects } from "../../../src/base/git/own-objects.ts";
import { openPrivateStore } from "../../../src/base/git/private-store.ts";
import { openRepository } from "../../../src/base/git/repository.ts";
import { writeStoreCommit } from "../../../src/base/git/store-commit.ts";
import { createSite } from "../../support/gate.ts";
import { createRepo, scratch } from "../../support/repo.ts";

test.each(["loose", "packed", "stashed later"])(
  "a store commit outlives the user's own %s copy of its content, and compaction",
  async (form) => {
    const repo = createRepo({ "dir/f.txt": "old\n" });
    const store = await openPrivateStore(scratch(), await openRepository(repo.root));
    const stash = () => {
      repo.write({ "dir/f.txt": "new\n" });
      repo.git("stash");
      if (form !== "loose") repo.git("gc");
    };
    if (form !== "stashed later") stash();
    const files = [{ path: "dir/f.txt", mode: "100644", content: Buffer.from("new\n") }];
    const { commit } = await writeStoreCommit(store, "refs/proposals/1", repo.head(), { files });
    if (form === "stashed later") stash();
    if (form !== "loose") for (const _twice of [1, 2]) await compactObjects(store);

    repo.git("stash", "drop");
    repo.git("gc", "--prune=now");
    expect((await diffTrees(store, repo.head(), commit)).patch.toString()).toContain("+new");
  },
);

test.each([2, 150])(
  "a proposal of %i files outlives the user's packed copy of half of them",
  async (count) => {
    const filesWith = (text, length = count) =>
      Object.fromEntries(Array.from({ length }, (_, index) => [`dir${index}/f.txt`, `${text} ${index}\n`]));
    const repo = createRepo(filesWith("old"));
    repo.write(filesWith("new", count / 2));
    repo.git("stash");
    repo.git("gc");
    const gate = createSite(repo).open();
    const id = await gate.propose(filesWith("new"));
    repo.git("stash", "drop");
    repo.git("gc", "--prune=now");
    await gate.apply(id);
    await gate.commit(id);
    expect(repo.git("show", "HEAD:dir0/f.txt")).toContain("new 0");
    repo.git("fsck", "--strict");
  },
);

test("a store with no commits can be compacted", async () => {
  const store = await openPrivateStore(scratch(), await openRepository(createRepo().root));
  await expect(compactObjects(store)).resolves.toBeUndefined();
});
