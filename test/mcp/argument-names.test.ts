import { expect, test } from "vitest";
import { likelyName } from "../../src/base/issues.ts";

test("a name that lacks or adds a prefix is a likely slip", () => {
  expect(likelyName("task_id", ["rerun", "patch_task_id"])).toBe("patch_task_id");
  expect(likelyName("patch_task_id", ["view", "task_id"])).toBe("task_id");
  expect(likelyName("pattern", ["query", "mode"])).toBeUndefined();
});
