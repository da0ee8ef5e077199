import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

// These need a newer git than Debian's. CI runs them on the newest too.
const minor = Number(execFileSync("git", ["version"]).toString().split(".")[1]);

test.runIf(minor >= 54)("no hook that is defined in the configuration runs", async () => {
  const repo = createRepo();
  const marker = join(repo.outside, "ran");
  for (const event of ["post-index-change", "reference-transaction", "post-checkout", "pre-commit"]) {
    repo.git("config", "--global", "--add", "hook.a=b c.event", event);
    repo.git("config", "--add", "hook.local.event", event);
  }
  repo.git("config", "--global", "hook.a=b c.command", `touch '${marker}'; true`);
  repo.git("config", "hook.local.command", `touch '${marker}'; true`);
  onTestFinished(() => void repo.git("config", "--global", "--remove-section", "hook.a=b c"));

  const gate = await openGate(repo, { validation: nodeProfile("") });
  const id = await gate.submit();
  expect((await gate.validate(id)).status).toBe("PASS");
  await gate.apply(id);
  await gate.commit(id);
  expect(existsSync(marker)).toBe(false);
  repo.commit({ control: "" });
  expect(existsSync(marker)).toBe(true);
});

test.runIf(minor >= 45).each(["cherry-pick", "revert"])(
  "a %s under way is seen with reftable",
  async (verb) => {
    const repo = createRepo(undefined, { init: ["--ref-format=reftable"] });
    const earlier = repo.commit({ other: "1\n" });
    repo.commit({ other: "2\n" });
    const gate = await openGate(repo, { allow_unrelated_changes: true });
    const id = await gate.submit();
    expect(() => repo.git(verb, earlier)).toThrow();
    expect((await gate.refusedApply(id)).details).toEqual({ operation: verb });
    repo.git(verb, "--abort");
    await gate.apply(id);
    expect((await gate.commit(id)).commit_sha).toBe(repo.head());
  },
);
