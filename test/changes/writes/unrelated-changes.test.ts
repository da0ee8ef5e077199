import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

test("other staged and unstaged edits stay as they are, and out of the commit", async () => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", both: "1\n", gone: "1\n", hidden: "1\n" });
  const gate = await openGate(repo, { allow_unrelated_changes: true });
  repo.write({ both: "staged\n", added: "staged\n", intended: "later\n", untracked: "u\n" });
  repo.git("add", "both", "added");
  repo.git("add", "--intent-to-add", "intended");
  repo.git("rm", "--quiet", "gone");
  repo.git("update-index", "--assume-unchanged", "hidden");
  repo.write({ both: "unstaged\n" });
  const theirs = () => [
    repo.git("status", "--porcelain"),
    repo.git("diff"),
    repo.git("diff", "--cached"),
    repo.git("ls-files", "-v"),
  ];
  const before = theirs();

  const id = await gate.submit();
  await gate.apply(id);
  await gate.commit(id);

  expect(repo.git("show", "--name-only", "--format=")).toBe("f.txt");
  expect(theirs()).toEqual(before);
});

test("the proposal's own paths must still be clean", async () => {
  const gate = await openGate(createRepo(), { allow_unrelated_changes: true });
  const id = await gate.submit();
  gate.repo.write({ "f.txt": "mine\n" });
  expect((await gate.refusedApply(id)).code).toBe("WORKTREE_DIRTY");
  gate.repo.git("add", "f.txt");
  gate.repo.write({ "f.txt": "a\nb\nc\n" });
  expect((await gate.refusedApply(id)).code).toBe("INDEX_DIRTY");
});
