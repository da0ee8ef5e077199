import { expect, test } from "vitest";
import { Totals } from "../../src/validation/results/totals.ts";

test("cargo has stopped early unless it counts the failed targets", () => {
  const totals = new Totals();
  totals.add("error: test failed, to rerun pass `--lib`");
  expect(totals.stoppedEarly).toBe(true);
  totals.add("error: 1 target failed:");
  expect(totals.stoppedEarly).toBe(false);
});
