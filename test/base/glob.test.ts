import { expect, test } from "vitest";
import { expandBraces } from "../../src/base/glob.ts";

test.each([
  ["src/*.{ts,tsx}", ["src/*.ts", "src/*.tsx"]],
  ["{a,b{1,2}}/x", ["a/x", "b1/x", "b2/x"]],
  ["*.{ts}", ["*.ts"]],
  ["a{,.min}.js", ["a.js", "a.min.js"]],
  ["open{", ["open{"]],
  ["back\\\\slash", ["back\\\\slash"]],
])("%s stands for %j", (glob, patterns) => expect(expandBraces([glob])).toEqual(patterns));

test("expansion stops just past the limit", () =>
  expect(expandBraces(["{a,b}".repeat(40)], 32)).toHaveLength(33));
