import { expect, test } from "vitest";
import { z } from "zod";
import { sandboxShape } from "../../src/sandbox/settings.ts";

const schema = z.strictObject(sandboxShape);

test("a path is absolute or starts with ~, since a relative one would depend on where a run starts", () => {
  expect(schema.safeParse({ sandbox_allow: { read: ["~", "~/.npmrc", "/opt/sdk/"] } }).success).toBe(true);
  for (const path of ["cache", "", "~other/cache"]) {
    expect(schema.safeParse({ sandbox_allow: { write: [path] } }).error?.message).toContain(
      "must be absolute",
    );
  }
});
