import { expect, test } from "vitest";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { project, sh } from "./support.ts";

test("a failing run names the protected files, and the advice lifts that", async () => {
  const { run } = await project({ ".env": "A=1\n", "deploy/a.key": "k\n" });
  const { status, detail } = await run(sh("cat deploy/a.key"));
  expect([status, detail]).toEqual(["FAIL", expect.stringContaining("withheld: deploy/a.key, .env.")]);
  const protected_paths = JSON.parse(/"protected_paths": (.*)/.exec(detail)[1]);
  const worktrees = { ...worktreeSettingsSchema.parse({}), protected_paths };
  expect((await run(sh("cat deploy/a.key && test ! -e .env"), { worktrees })).status).toBe("PASS");
});

test("a PASS in a sparse checkout says what it left out", async () => {
  const { repo, run } = await project({ "a/f": "", "b/c/f": "", "b/g": "" });
  expect((await run(sh("true"))).detail).toBeUndefined();
  repo.git("sparse-checkout", "set", "a");
  expect(await run(sh("true"))).toMatchObject({
    status: "PASS",
    detail: expect.stringContaining("did not test b/, "),
  });
});
