import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

test("holds the files, whatever was done to the index, the commits or .git", async () => {
  const repo = createRepo({
    ".gitignore": "*.log\n",
    "a.txt": "a\n",
    "b.txt": "b\n",
    "c.txt": "c\n",
    "d/e.txt": "e\n",
  });
  repo.write({ ".git/info/exclude": "*.local\n" });
  const { acquire, changes, show } = await worktreesOf(repo);
  const worktree = await acquire();
  const { git, write, path } = worktree.files;
  expect(await changes(await worktree.capture())).toEqual([]);

  git("update-index", "--assume-unchanged", "a.txt");
  const { mtimeMs } = fs.statSync(path("a.txt"));
  write({ "a.txt": "A\n", "x.log": "x", "x.local": "x", "new [é].txt": "n\n" });
  fs.utimesSync(path("a.txt"), mtimeMs / 1000, mtimeMs / 1000);
  fs.rmSync(path("b.txt"));
  fs.chmodSync(path("c.txt"), 0o755);
  worktree.files.commit();
  git("config", "core.filemode", "false");
  git("config", "filter.x.clean", `touch ${repo.outside}/ran`);
  write({ ".git/info/attributes": "* filter=x\n" });

  const tree = await worktree.capture();
  expect(await changes(tree)).toEqual(["M a.txt", "D b.txt", "M c.txt", "A new [é].txt"]);
  expect(await show(`${tree}:a.txt`)).toBe("A");
  expect(await worktree.changedPaths()).toEqual(["a.txt", "b.txt", "c.txt"]);
  expect(fs.existsSync(`${repo.outside}/ran`)).toBe(false);

  write({ "a.txt": "a\n" });
  fs.rmSync(path(".git"), { recursive: true });
  expect(await changes(await worktree.capture())).not.toContain("M a.txt");
});

test.skipIf(process.platform !== "linux")("follows changes of kind, and never a link", async () => {
  const repo = createRepo({ file: "f\n", pipe: "p\n", "folder/x": "x\n", "linked/y": "y\n" });
  const { acquire, changes } = await worktreesOf(repo);
  const worktree = await acquire();
  const script = `rm -r file pipe folder linked; mkdir file; echo > file/z; mkfifo pipe; echo > folder
    ln -s ${repo.path("linked")} linked; git init -q nested; echo > nested/n; echo > "$(printf '\\351')"`;
  execFileSync("sh", ["-ec", script], { cwd: worktree.path });
  expect(await changes(await worktree.capture())).toEqual([
    "D file",
    "A file/z",
    "A folder",
    "D folder/x",
    "A linked",
    "D linked/y",
    "A nested",
    "D pipe",
    "A \uFFFD",
  ]);
});

test("stores line endings as the user's git would", async () => {
  const repo = createRepo({ "f.txt": "a\n", "g.txt": "g\n" }, { config: { "core.autocrlf": "true" } });
  const { acquire, changes, show } = await worktreesOf(repo);
  const worktree = await acquire();
  worktree.files.write({ "f.txt": "a\r\nb\r\n", "g.txt": "g\r\n" });
  const tree = await worktree.capture();
  expect([await changes(tree), await show(`${tree}:f.txt`)]).toEqual([["M f.txt"], "a\nb"]);
});

test("an untouched file that was committed against its own attributes is no change", async () => {
  const repo = createRepo({ "crlf.txt": "a\r\n" });
  repo.write({ ".git/info/attributes": "* text\n" });
  const { acquire, changes, propose } = await worktreesOf(repo);
  const worktree = await acquire();
  expect([await worktree.changedPaths(), await changes(await worktree.capture())]).toEqual([[], []]);
  await worktree.release();
  expect(await (await acquire(await propose({ "other.txt": "o\n" }))).changedPaths()).toEqual([]);
});
