import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { errnoOf } from "../../src/base/errors.ts";
import { RECYCLES, createRepo } from "../support/repo.ts";
import { contentOf, worktreesOf } from "./support.ts";

const COMMITS = [
  { x: "1\n", "a/x": "2\n", "a/b/x": "3\n", "b/x": "4\n", "b/b/a": "5\n" },
  { x: "6\n", "a/x": "2\n", "a/b": "7\n", "b/x/a": "8\n", "b/b/a": { text: "5\n", executable: true } },
  { x: { symlink: "a" }, "a/x": "2\n", "a/b/x": "3\n" },
  { x: "1\n", "a/x": "9\n", "b/b/a": "5\n" },
  { x: "1\n", "a/b/x": "3\n" },
];

const ACTIONS = {
  write: (path) => fs.writeFileSync(path, "9\n"),
  remove: (path) => fs.rmSync(path, { recursive: true }),
  mkdir: (path) => fs.mkdirSync(path),
  rename: (path, other) => fs.renameSync(path, other),
  swap: (path, other) => {
    fs.renameSync(path, `${path}~`);
    fs.renameSync(other, path);
    fs.renameSync(`${path}~`, other);
  },
  link: (path, other) => fs.linkSync(path, other),
  symlink: (path, other) => fs.symlinkSync(path, other),
};

const anyPath = fc.array(fc.constantFrom("a", "b", "x"), { minLength: 1, maxLength: 3 });
const anyRun = fc.record({
  commit: fc.nat(COMMITS.length - 1),
  tellsChanges: fc.boolean(),
  actions: fc.array(fc.tuple(fc.constantFrom(...Object.values(ACTIONS)), anyPath, anyPath), { maxLength: 8 }),
});

test.skipIf(process.platform !== "linux")("after any runs, a worktree holds exactly its commit", async () => {
  const repo = createRepo(null);
  const commits = COMMITS.map((files) => {
    repo.git("rm", "-rfq", "--ignore-unmatch", ".");
    return { id: repo.commit(files), content: contentOf(repo.root) };
  });
  const { acquire } = await worktreesOf(repo);
  const paths = new Set();
  for (const { commit, actions, tellsChanges } of fc.sample(anyRun, {
    seed: 1,
    numRuns: Number(process.env.SOAK_ROUNDS ?? 30),
  })) {
    const worktree = await acquire(commits[commit].id);
    paths.add(worktree.path);
    expect(contentOf(worktree.path)).toEqual(commits[commit].content);
    for (const [act, path, other] of actions) {
      try {
        act(join(worktree.path, ...path), join(worktree.path, ...other));
      } catch (error) {
        // Many random actions are impossible.
        if (errnoOf(error) === undefined) throw error;
      }
    }
    await worktree.release(tellsChanges ? await worktree.changedPaths() : undefined);
  }
  expect(paths.size === 1).toBe(RECYCLES);
});
