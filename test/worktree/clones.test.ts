import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { RECYCLES, createRepo, repoAt } from "../support/repo.ts";
import { contentOf, worktreesOf } from "./support.ts";

function cloneWith(...options) {
  const origin = createRepo({ "top.txt": "1\n" }, { config: { "uploadpack.allowFilter": "true" } });
  origin.commit({ "top.txt": "2\n", "in/a.txt": "a\n", "out/b.txt": "b\n" });
  const root = join(origin.outside, "clone");
  origin.git("clone", "--quiet", ...options, pathToFileURL(origin.root).href, root);
  return repoAt(root);
}

test("a shallow clone has its short history", async () => {
  const { files } = await (await worktreesOf(cloneWith("--depth=1"))).acquire();
  expect(files.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("a linked worktree serves as the user's repository", async () => {
  const main = createRepo();
  main.git("worktree", "add", "../linked");
  const linked = repoAt(join(main.outside, "linked"));
  linked.commit({ "f.txt": "linked\n" });
  expect((await (await worktreesOf(linked)).acquire()).files.read("f.txt")).toBe("linked\n");
});

test("a sparse partial clone stays sparse, apart from the files that the commit changes", async () => {
  const repo = cloneWith("--filter=blob:none", "--sparse");
  repo.git("sparse-checkout", "set", "--sparse-index", "in");
  const before = repo.fingerprint();
  const { acquire, propose, changes } = await worktreesOf(repo);

  const first = await acquire(await propose({ "out/new.txt": "n\n" }));
  expect([first.files.read("out/new.txt"), existsSync(first.files.path("out/b.txt"))]).toEqual([
    "n\n",
    false,
  ]);
  first.files.write({ "out/other.txt": "o\n" });
  expect(await changes(await first.capture())).toEqual(["A out/new.txt", "A out/other.txt"]);
  await first.release();

  const second = await acquire();
  expect([second.path === first.path, contentOf(second.path)]).toEqual([RECYCLES, contentOf(repo.root)]);
  expect(await second.changedPaths()).toEqual([]);
  await second.release();

  await expect(acquire(undefined, { sparse: false })).rejects.toThrow(/out\/b\.txt.*partial clone/);
  expect(repo.fingerprint()).toEqual(before);
});
