import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { worktreesOf } from "./support.ts";

const everything = ({ files }) => files.raw("cat-file", "--batch-all-objects", "--batch").toString("latin1");

test("git has the commits, the tags and today's files, and nothing else of the repository", async () => {
  const repo = createRepo({
    "f.txt": "SECRET old version\n",
    ".env": "SECRET env\n",
    ".env.test": "fixture\n",
  });
  repo.git("tag", "-m", "First", "v1.0");
  for (let count = 0; count < 34; count++) repo.git("commit", "-q", "--allow-empty", "-m", `Step ${count}`);
  repo.git("branch", "aside", repo.git("commit-tree", "-m", "SECRET branch", "HEAD^{tree}"));
  repo.commit({ "f.txt": "a\n", "test/keys/a.pem": "fixture\n", "node_modules/a.js": "" }, "SECRET message");
  await (await (await worktreesOf(repo)).acquire()).release();
  repo.git("commit", "--amend", "-qm", "Rewrite f");

  const { acquire, propose, store } = await worktreesOf(repo);
  await (await acquire(await propose({ "f.txt": "SECRET other proposal\n" }))).release();
  const worktree = await acquire(await propose({ "f.txt": "b\n", "a/.env.local": "SECRET uncommitted\n" }));
  const { git, read } = worktree.files;
  expect(everything(worktree)).not.toContain("SECRET");
  expect(worktree.withheld).toEqual([".env", "a/.env.local"]);
  expect(read(".env.test") + read("test/keys/a.pem") + read("node_modules/a.js")).toBe("fixture\nfixture\n");
  expect(git("describe", "--dirty")).toMatch(/^v1\.0-36-g\w+$/);
  expect(git("log", "--format=%s", "base", "--", "f.txt")).toBe("Rewrite f\nStart");
  expect(git("diff", "base", "--", "f.txt")).toContain("-a\n+b");
  worktree.files.commit({ "new.txt": "new\n" });
  expect(git("show", "--name-status", "--format=")).toBe("A\tnew.txt");

  // Both bases share the one pack of the old commits.
  const packs = readdirSync(join(store.home, "history"), { recursive: true }).map(String);
  const settled = packs.filter((path) => /settled.*pack$/.test(path)).map((path) => path.split("/").at(-1));
  expect([settled.length, new Set(settled).size]).toEqual([2, 1]);
});

test("a tag that was deleted takes its commits along, and a tag of a file shows nothing", async () => {
  const repo = createRepo();
  repo.git("tag", "gone", repo.git("commit-tree", "-m", "SECRET tagged", "HEAD^{tree}"));
  repo.write({ key: "SECRET blob\n" });
  repo.git("tag", "key", repo.git("hash-object", "-w", "key"));
  const { acquire } = await worktreesOf(repo);
  const first = await acquire();
  expect(everything(first).match(/SECRET \w+/g)).toEqual(["SECRET tagged"]);
  await first.release();
  repo.git("tag", "-d", "gone");
  expect(everything(await acquire())).not.toContain("SECRET");
});
