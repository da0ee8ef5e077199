import { expect, test } from "vitest";
import { z } from "zod";
import { profileDigest, profileSchema } from "../../../src/base/schemas/profile.ts";

const step = { name: "test", argv: ["npm", "test"] };
const service = { name: "redis", argv: ["redis-server"], port: 6379 };
const digest = (profile) => profileDigest(profileSchema.parse(profile));

test.each([
  [{ validation: [] }, /at least one validation step/],
  [{ validation: [{ ...step, argv: [] }] }, /argv/],
  [{ validation: [{ ...step, argv: [""] }] }, /name is empty/],
  [{ validation: [{ ...step, argv: ["a\0"] }] }, /NUL/],
  [{ validation: [{ ...step, shell: true }] }, /shell/],
  [{ validation: [step], total_timeout_seconds: 2 ** 31 }, /total_timeout_seconds/],
  [{ validation: [step], cache: { outputs: ["../x"], key_files: ["a"] } }, /below the repository/],
  [{ validation: [step], services: [service, service] }, /one port/],
  [{ validation: [step], services: [{ ...service, port: 80 }] }, /port/],
])("%j is refused", (profile, message) => {
  expect(z.prettifyError(profileSchema.safeParse(profile).error!)).toMatch(message);
});

test("the digest follows what a profile does, not how it is spelt", () => {
  const spelt = {
    total_timeout_seconds: 1200,
    validation: [{ argv: step.argv, name: "test" }],
    preparation: [],
  };
  expect(digest(spelt)).toBe(digest({ validation: [step] }));
  expect(digest({ validation: [{ ...step, argv: ["true"] }] })).not.toBe(digest(spelt));
});

test("a released profile keeps its digest, and services count in it", () => {
  const released = "45d71b2c8050bd7d22fcda4378451467812e2042b02fb1e57dcec7ea4de95645";
  expect(digest({ validation: [step] })).toBe(released);
  expect(digest({ validation: [step], services: [service] })).not.toBe(released);
});

test("the schema has nothing that hosts reject", () => {
  const published = JSON.stringify(z.toJSONSchema(profileSchema, { io: "input" }));
  expect(published).not.toMatch(/"(const|anyOf|oneOf|\$ref|pattern|exclusiveMinimum)"/);
});
