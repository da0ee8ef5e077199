import { expect, test } from "vitest";
import { auditValidation } from "../../../src/validation/findings/verdict.ts";

test.each([
  ["owner", "the profile in the configuration"],
  ["chat", "the current profile, which was set from chat"],
  ["detected", "the profile that was detected in the repository"],
])("a PASS says where its profile came from: %s", (source, words) => {
  const { message } = auditValidation({ source } as never, { ready: true, status: "PASS" } as never);
  expect(message).toBe(`This very tree has a PASS under ${words}.`);
});
