import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

test("neither a test's commit nor COMMIT starts git's automatic maintenance", async () => {
  const repo = createRepo();
  const trace = join(repo.outside, "trace");
  repo.git("config", "--global", "trace2.normalTarget", trace);
  onTestFinished(() => void repo.git("config", "--global", "--remove-section", "trace2"));
  const maintained = () => /maintenance run|gc --auto/.test(readFileSync(trace, "utf8"));

  repo.commit({ other: "" });
  expect(maintained()).toBe(false);

  repo.git("config", "maintenance.auto", "true");
  repo.git("config", "maintenance.autoDetach", "false");
  const gate = await openGate(repo);
  const id = await gate.submit();
  await gate.apply(id);
  await gate.commit(id);
  expect(readFileSync(trace, "utf8")).toContain("commit-tree");
  expect(maintained()).toBe(false);

  repo.commit({ control: "" });
  expect(maintained()).toBe(true);
});
