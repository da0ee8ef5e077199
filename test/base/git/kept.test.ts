import { expect, test } from "vitest";
import { diffFromParent, diffTrees } from "../../../src/base/git/diff.ts";
import { borrowGit } from "../../../src/base/git/kept.ts";
import { openObjects } from "../../../src/base/git/objects.ts";
import { openPrivateStore } from "../../../src/base/git/private-store.ts";
import { openRepository } from "../../../src/base/git/repository.ts";
import { writeStoreCommit } from "../../../src/base/git/store-commit.ts";
import { createRepo, scratch } from "../../support/repo.ts";

async function scene() {
  const repo = createRepo();
  const store = await openPrivateStore(scratch(), await openRepository(repo.root));
  async function names(commit) {
    using objects = openObjects(store);
    return await objects.tree(commit).names("");
  }
  return { repo, store, names };
}

test.skipIf(process.platform === "win32")(
  "a process serves one borrower after another, until the packs change",
  async () => {
    const { repo, store } = await scene();
    const borrow = () => borrowGit(store, ["cat-file", "--batch-check"]);
    const [first, beside] = [borrow(), borrow()];
    first.giveBack(0);
    beside.giveBack(0);
    const next = borrow();
    next.giveBack(0);
    repo.git("gc", "--quiet");
    const afterGc = borrow();
    afterGc.giveBack(Infinity);
    expect([beside, next, afterGc].map((git) => git.process === first.process)).toEqual([false, true, false]);
    await Promise.all([first.ended, beside.ended, afterGc.ended]);
  },
);

test.each(["loose", "packed"])("a %s commit that was read and then pruned is missing", async (kind) => {
  const { repo, names } = await scene();
  const start = repo.head();
  const dropped = repo.commit({ "g.txt": "" });
  if (kind === "packed") repo.git("gc", "--quiet");
  expect(await names(dropped)).toEqual(["f.txt", "g.txt"]);
  repo.git("reset", "--quiet", "--hard", start);
  // The tree lives on.
  repo.git("tag", "tree", `${dropped}^{tree}`);
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git(...(kind === "packed" ? ["gc", "--quiet", "--prune=now"] : ["prune"]));
  await expect(names(dropped)).rejects.toThrow(/is missing/);
  expect(await names(start)).toEqual(["f.txt"]);
});

test("each diff is the one that a new process prints, also after a commit that is missing", async () => {
  const { repo, store } = await scene();
  for (const [index, text] of ["end\n", "", "x\n".repeat(100_000), "no newline"].entries()) {
    const files = [{ path: "dir/f.txt", mode: "100644", content: Buffer.from(text) }];
    const { commit } = await writeStoreCommit(store, `refs/x/${index}`, repo.head(), { files });
    const [kept, anew] = [
      await diffFromParent(store, commit),
      await diffTrees(store, repo.head(), commit, ["-t"]),
    ];
    expect([kept.changes, kept.patch.equals(anew.patch)]).toEqual([anew.changes, true]);
    if (index === 1) await expect(diffFromParent(store, "1".repeat(40))).rejects.toThrow(/1{40}/);
  }
});
