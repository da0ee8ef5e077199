import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { RECYCLES, createRepo } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

const LOCAL = ["-c", "protocol.file.allow=always"];

function withSubmodules() {
  const inner = createRepo({ "inner.txt": "inner\n" });
  const library = createRepo({ "lib.txt": "one\n" });
  library.git(...LOCAL, "submodule", "add", inner.root, "inner");
  library.commit();
  const repo = createRepo();
  repo.git(...LOCAL, "submodule", "add", library.root, "vendor/my lib");
  repo.git(...LOCAL, "submodule", "update", "--init", "--recursive");
  repo.commit();
  return repo;
}

test("come from the local copies at the recorded commits, also in a recycled worktree", async () => {
  const repo = withSubmodules();
  const old = repo.head();
  repo.write({ "vendor/my lib/lib.txt": "two\n" });
  repo.git("-C", "vendor/my lib", "commit", "-qam", "Two");
  repo.commit({ "vendor/my lib/lib.txt": "uncommitted\n" });
  const before = repo.fingerprint();
  const { acquire, changes } = await worktreesOf(repo);

  const first = await acquire();
  expect(first.files.read("vendor/my lib/lib.txt")).toBe("two\n");
  expect(first.files.git("status", "--porcelain")).toBe("");
  expect(first.readOnlyPaths.join()).not.toContain(repo.root);
  first.files.git("-C", "vendor/my lib", "commit", "--allow-empty", "-m", "Changes no file");
  expect(await changes(await first.capture())).toEqual([]);

  first.files.write({ "vendor/my lib/inner/inner.txt": "edited\n", "vendor/my lib/junk": "x" });
  expect(await first.changedPaths()).toEqual(["vendor/my lib/inner/inner.txt"]);
  expect(await changes(await first.capture())).toEqual(["M vendor/my lib"]);
  await first.release();

  const { path, files } = await acquire(old);
  expect(path === first.path).toBe(RECYCLES);
  expect([files.read("vendor/my lib/lib.txt"), files.read("vendor/my lib/inner/inner.txt")]).toEqual([
    "one\n",
    "inner\n",
  ]);
  expect(files.git("status", "--porcelain")).toBe("");
  expect(repo.fingerprint()).toEqual(before);
});

test("one that is not checked out is named, and the owner can go without", async () => {
  const repo = withSubmodules();
  repo.git("submodule", "deinit", "--force", "--all");
  const { acquire, changes } = await worktreesOf(repo);
  await expect(acquire()).rejects.toThrow(
    /vendor\/my lib is not checked out.*submodule update.*worktrees\.submodules/,
  );
  const worktree = await acquire(undefined, { submodules: false });
  expect(readdirSync(worktree.files.path("vendor/my lib"))).toEqual([]);
  expect(await changes(await worktree.capture())).toEqual([]);
  worktree.files.write({ "vendor/my lib/written.txt": "x" });
  expect(await changes(await worktree.capture())).toEqual(["M vendor/my lib"]);
});

test("with checked_out, a worktree has the submodules that the user has", async () => {
  const repo = withSubmodules();
  const { acquire } = await worktreesOf(repo, { submodules: "checked_out" });
  const contents = async () => {
    const worktree = await acquire();
    const { files } = worktree;
    const found = [files.read("vendor/my lib/lib.txt"), readdirSync(files.path("vendor/my lib/inner"))];
    await worktree.release();
    return found;
  };
  expect(await contents()).toEqual(["one\n", [".git", "inner.txt"]]);
  repo.git("-C", "vendor/my lib", "submodule", "deinit", "--force", "--all");
  expect(await contents()).toEqual(["one\n", []]);
});

test("one that lacks the recorded commit is named", async () => {
  const repo = withSubmodules();
  repo.git("update-index", "--cacheinfo", `160000,${"1".repeat(40)},vendor/my lib`);
  repo.git("commit", "-m", "Ahead of the local copy");
  await expect((await worktreesOf(repo)).acquire()).rejects.toThrow(/vendor\/my lib lacks the commit 1{40}/);
});

test("an untracked file can be copied into one", async () => {
  const repo = withSubmodules();
  repo.write({ "vendor/my lib/.env": "A=1\n" });
  const { acquire, changes } = await worktreesOf(repo, { copy: ["vendor/my lib/.env"] });
  const worktree = await acquire();
  expect([worktree.files.read("vendor/my lib/.env"), await changes(await worktree.capture())]).toEqual([
    "A=1\n",
    [],
  ]);
});
