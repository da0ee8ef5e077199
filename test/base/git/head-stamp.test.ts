import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openRepository, readBranch, readHead } from "../../../src/base/git/repository.ts";
import { createRepo, scratch } from "../../support/repo.ts";

test("a kept answer about HEAD follows every way in which git moves it", async () => {
  const { root, git } = createRepo({ "f.txt": "a\n" });
  const commit = () => git("commit", "--allow-empty", "-m", `After ${git("rev-parse", "HEAD")}`);
  const moves = [
    commit,
    () => git("pack-refs", "--all"),
    () => [commit(), git("pack-refs", "--all")],
    () => git("switch", "-c", "other"),
    () => git("reset", "--hard", "HEAD~"),
    () => git("switch", "--detach"),
    commit,
    () => [git("symbolic-ref", "refs/heads/alias", "refs/heads/other"), git("switch", "alias")],
    () => git("update-ref", "refs/heads/other", "HEAD~"),
    () => git("switch", "other"),
  ];
  for (const move of moves) {
    move();
    const truth = [
      git("rev-parse", "HEAD"),
      git("rev-parse", "HEAD"),
      git("branch", "--show-current") || null,
    ];
    for (let again = 0; again < 2; again++) {
      const repository = await openRepository(root);
      expect([repository.head, await readHead(repository), await readBranch(repository)]).toEqual(truth);
    }
  }
  git("config", "core.bare", "true");
  await expect(openRepository(root)).rejects.toThrow("work tree");
  git("config", "core.bare", "false");
  await openRepository(root);
  renameSync(join(root, ".git"), join(scratch(), "gone"));
  await expect(openRepository(root)).rejects.toThrow("not a git repository");
});
