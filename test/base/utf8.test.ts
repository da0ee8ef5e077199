import fc from "fast-check";
import { expect, test } from "vitest";
import { spellBytes } from "../../src/base/utf8.ts";

test.each([
  ["caf\xE9", "caf<E9>"],
  ["\xC3\xA9 \xE9 \xF0\x9F\x98\x80 \xEF\xBF\xBD", "é <E9> 😀 \uFFFD"],
  ["\xC0\xAF \xED\xA0\x80 \xE2\x82", "<C0><AF> <ED><A0><80> <E2><82>"],
])("%j is shown as %j", (bytes, text) => {
  expect(spellBytes(Buffer.from(bytes, "latin1"))).toBe(text);
});

test("no byte is lost", () => {
  const read = (text) =>
    Buffer.from(text)
      .toString("latin1")
      .replace(/<(..)>/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  fc.assert(
    fc.property(fc.uint8Array({ min: 0x70 }), (bytes) => {
      expect(read(spellBytes(Buffer.from(bytes)))).toBe(Buffer.from(bytes).toString("latin1"));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
