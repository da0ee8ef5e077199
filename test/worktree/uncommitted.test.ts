import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { uncommittedTree, worktreesOf } from "./support.ts";

test.each([{}, { "core.splitIndex": "true" }, { "feature.manyFiles": "true" }])(
  "holds staged and unstaged changes, and no untracked file (%o)",
  async (config) => {
    const repo = createRepo(
      { both: "0\n", gone: "0\n", same: "0\n", unstaged: "0\n", swapped: "0\n" },
      { config },
    );
    repo.write({ both: "1\n", staged: "1\n", intended: "1\n" });
    repo.git("add", "both", "staged");
    repo.git("add", "--intent-to-add", "intended");
    rmSync(repo.path("gone"));
    rmSync(repo.path("swapped"));
    repo.write({ both: "2\n", unstaged: "1\n", untracked: "1\n", "swapped/x": "1\n" });
    const before = repo.fingerprint();
    const { store, changes, show } = await worktreesOf(repo);
    const tree = await uncommittedTree(store);
    expect(await changes(tree)).toEqual([
      "M both",
      "D gone",
      "A intended",
      "A staged",
      "D swapped",
      "M unstaged",
    ]);
    expect(await show(`${tree}:both`)).toBe("2");
    expect(repo.fingerprint()).toEqual(before);
  },
);

test("a folder that became a link is gone", async () => {
  const repo = createRepo({ "a/x": "1\n", "b/x": "2\n" });
  rmSync(repo.path("a"), { recursive: true });
  repo.write({ a: { symlink: "b" } });
  const { store, changes } = await worktreesOf(repo);
  expect(await changes(await uncommittedTree(store))).toEqual(["D a/x"]);
});

test("a conflict is taken as it stands on disk", async () => {
  const repo = createRepo();
  repo.git("checkout", "-b", "other");
  repo.commit({ "f.txt": "other\n" });
  repo.git("checkout", "main");
  repo.commit({ "f.txt": "main\n" });
  expect(() => repo.git("merge", "other")).toThrow();
  repo.write({ "f.txt": "main\n" });
  const { store, changes } = await worktreesOf(repo);
  expect(await changes(await uncommittedTree(store))).toEqual([]);
});

test("files outside a sparse checkout are not deleted", async () => {
  const repo = createRepo({ "in/a": "a\n", "out/b": "b\n" });
  repo.git("sparse-checkout", "set", "--sparse-index", "in");
  repo.write({ "in/a": "A\n" });
  const { store, changes } = await worktreesOf(repo);
  expect(await changes(await uncommittedTree(store))).toEqual(["M in/a"]);
});

test("a repository without an index gives the empty tree", async () => {
  const { store, show } = await worktreesOf(createRepo(null));
  expect(await show(await uncommittedTree(store))).toBe("");
});
