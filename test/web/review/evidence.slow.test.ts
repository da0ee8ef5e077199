import { expect, test } from "vitest";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { script } from "../../validation/checks/runners.ts";
import { eventually, openReview, useBrowser } from "./support.ts";

const openTab = useBrowser();

test("the summary follows the verdict onto the page, a finding leads to its line, and an idle line is marked", async () => {
  const { files, changes } = script(
    "cjs",
    'const { test } = require("node:test"), { equal } = require("node:assert");',
  );
  const validation = {
    validation: [{ name: "test", argv: [process.execPath, "--test"] }],
    evidence_seconds: 600,
  };
  const gate = await openGate(createRepo(files), { validation, approval: "human" });
  const id = await gate.propose(changes);
  await gate.validate(id);
  await gate.attempt("apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY", wait_seconds: 0 });
  const page = await openReview(openTab, gate, id);

  // It stands in the inbox, in the request and in the panel of the validation.
  await eventually(() =>
    page.getByText(/^PASS · 1 test, 1 skipped · .*2 of 3 changed lines ran · 1 old test now fails/).count(),
  ).toBe(3);
  await eventually(() => page.locator(".line.idle code").allTextContents()).toEqual([
    '    throw new Error("large");',
  ]);
  await page.getByLabel("Audit").getByTitle("old_tests_fail").getByText("test/sum.test.cjs:4").click();
  await eventually(() => page.locator(".line.marked code").allTextContents()).toEqual([
    "  equal(add(1, 2), -1);",
  ]);
  expect(await page.locator(".line-note").allTextContents()).toContainEqual(
    expect.stringContaining("was: equal(add(1, 2), 3);"),
  );
});
