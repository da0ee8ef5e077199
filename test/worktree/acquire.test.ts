import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WorktreeUnavailable } from "../../src/worktree/acquire.ts";
import { createRepo } from "../support/repo.ts";
import { contentOf, worktreesOf } from "./support.ts";

test.each(["sha1", "sha256"])("holds the commit, and git works inside without harm (%s)", async (format) => {
  const repo = createRepo(
    { "f.txt": "a\n", "bin/run": { text: "#!/bin/sh\n", executable: true }, link: { symlink: "f.txt" } },
    { init: [`--object-format=${format}`] },
  );
  repo.git("tag", "-a", "v1.0", "-m", "One");
  repo.git("remote", "add", "origin", join(repo.outside, "remote"));
  const before = repo.fingerprint();
  const { acquire, propose } = await worktreesOf(repo);
  const commit = await propose({ "f.txt": "b\n" });
  const worktree = await acquire(commit);
  const { git, read, head } = worktree.files;

  expect(contentOf(worktree.path)).toEqual({ ...contentOf(repo.root), "f.txt": expect.any(String) });
  expect([read("f.txt"), head(), git("status", "--porcelain"), git("remote")]).toEqual([
    "b\n",
    commit,
    "",
    "",
  ]);
  expect(git("describe")).toMatch(/^v1\.0-1-g/);
  expect(git("diff", "--name-only", "base")).toBe("f.txt");
  expect(readdirSync(worktree.tempDir)).toEqual([]);
  expect(worktree.readOnlyPaths).toEqual([join(worktree.path, "../objects")]);

  git("config", "core.hooksPath", ".husky");
  worktree.files.commit({ "new.txt": "n\n" });
  git("tag", "-d", "v1.0");
  await worktree.release();
  await worktree.release();
  expect(repo.fingerprint()).toEqual(before);
  await expect(worktree.capture()).rejects.toThrow("released");
});

test("is empty and unborn for a repository without commits", async () => {
  const { acquire, show } = await worktreesOf(createRepo(null));
  const worktree = await acquire(null);
  expect(readdirSync(worktree.path)).toEqual([".git"]);
  worktree.files.commit({ "a.txt": "a\n" });
  expect(await show(`${await worktree.capture()}:a.txt`)).toBe("a");
  await worktree.release();
  expect(readdirSync((await acquire(null)).path)).toEqual([".git"]);
});

test("converts files as the user's checkout does, and runs no hook", async () => {
  const repo = createRepo(
    { "a.txt": "a\n", "b.up": "b\n" },
    { config: { "core.autocrlf": "true", "filter.my.case.smudge": 'tr "a-z" "A-Z"' } },
  );
  repo.write({
    ".git/info/attributes": "*.up filter=my.case -text\n",
    ".git/hooks/post-checkout": { text: "#!/bin/sh\nexit 1\n", executable: true },
  });
  const { files } = await (await worktreesOf(repo)).acquire();
  expect([files.read("a.txt"), files.read("b.up")]).toEqual(["a\r\n", "B\n"]);
});

test("a filter finds git-crypt's keys, which stay out of the worktree", async () => {
  const repo = createRepo({ ".gitattributes": "*.txt filter=x\n", "f.txt": "a\n" });
  repo.git("config", "filter.x.smudge", 'cat - "$(git rev-parse --git-dir)/git-crypt/keys/default"');
  repo.git("config", "filter.x.clean", "false");
  repo.git("config", "filter.x.required", "true");
  repo.write({ ".git/git-crypt/keys/default": "key\n" });
  const { files } = await (await worktreesOf(repo)).acquire();
  expect(files.read("f.txt")).toBe("a\nkey\n");
  expect(readdirSync(files.path(".git"))).not.toContain("git-crypt");
  expect(files.git("status", "--porcelain")).toBe("");
});

async function withFilter(smudge) {
  const repo = createRepo({ ".gitattributes": "*.txt filter=x\n", "f.txt": "a\n" });
  repo.git("config", "filter.x.smudge", smudge);
  return worktreesOf(repo);
}

test("a filter that fails is named, and leaves nothing behind", async () => {
  const { acquire, leftovers } = await withFilter("no-such-filter-program");
  const error = await acquire().catch((error) => error);
  expect(error).toBeInstanceOf(WorktreeUnavailable);
  expect(error.message).toMatch(/no-such-filter-program.*on PATH/);
  expect(leftovers()).toEqual([]);
});

test("a filter that hangs meets the deadline, or the caller's signal", async () => {
  const { acquire, leftovers } = await withFilter("sleep 600");
  await expect(acquire(undefined, { creation_timeout_seconds: 1 })).rejects.toThrow(
    /after 1 s.*creation_timeout/,
  );
  await expect(acquire(undefined, {}, AbortSignal.timeout(100))).rejects.toMatchObject({
    name: "TimeoutError",
  });
  expect(leftovers()).toEqual([]);
});
