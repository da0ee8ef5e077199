import { execSync } from "node:child_process";
import { chownSync } from "node:fs";
import { expect, test } from "vitest";
import { toErrorBody } from "../../../src/base/errors.ts";
import { openRepository } from "../../../src/base/git/repository.ts";
import { requireRepository } from "../../../src/operations/repositories.ts";
import { createRepo, scratch } from "../../support/repo.ts";

const refusalAt = (folder) => openRepository(folder).then(() => expect.unreachable(), toErrorBody);

test("only a folder outside every repository is told to run git init", async () => {
  const repo = createRepo({ "packages/web/f.txt": "a\n" });
  repo.write({ "moved/.git": "gitdir: nowhere\n" });
  for (const path of ["packages/web", ".git", "moved", "missing"]) {
    expect(JSON.stringify(await refusalAt(repo.path(path))), path).not.toMatch(/\binit\b/);
  }
  expect((await refusalAt(repo.path("packages/web"))).hint).toContain(`Use ${repo.root} as the workspace`);

  const folder = scratch();
  execSync((await refusalAt(folder)).next[0].command);
  expect((await openRepository(folder)).head).toBeNull();
});

test("a terminal in a checkout whose git dir is gone is not told to run git init", async () => {
  const repo = createRepo();
  repo.write({ "moved/.git": "gitdir: nowhere\n" });
  const refusal = await requireRepository(repo.path("moved")).catch(toErrorBody);
  expect(refusal).toMatchObject({ next: [{ command: expect.stringMatching(/ status$/) }] });
  expect(JSON.stringify(refusal)).not.toMatch(/\binit\b/);
});

test.runIf(process.getuid?.() === 0)(
  "another user's repository gets the command that trusts it",
  async () => {
    const { root } = createRepo();
    chownSync(root, 12345, 12345);
    const { next } = await refusalAt(root);
    expect(next).toMatchObject([{ command: expect.stringContaining("safe.directory") }]);
    execSync(next[0].command);
    expect((await openRepository(root)).root).toBe(root);
  },
);
