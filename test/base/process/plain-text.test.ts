import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { plainStream, plainText } from "../../../src/base/process/plain-text.ts";

const streamed = async (pieces) =>
  (await Readable.from(plainStream(Readable.from(pieces))).toArray()).join("");

const CASES = [
  ["\x1b[1m\x1b[38;5;9mred\x1b[m\x1b[K\x1b(B\n", "red\n"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\n", "link\n"],
  ["one\r\ntwo\r\r\n", "one\ntwo\n"],
  ["kept\n 10%\r 50%\r100%\r\ndone", "kept\n100%\ndone"],
  ["\x1b[?25l|\x1b[1G\x1b[0K/\x1b[1G\x1b[0Kdone\x1b[?25h\n", "done\n"],
  ["last\r", "last"],
  ["a [31m b\tc 測\n", "a [31m b\tc 測\n"],
];

test.each(CASES)("%j is %j, also one character at a time", async (raw, plain) => {
  expect(plainText(raw)).toBe(plain);
  expect(await streamed(raw.split(""))).toBe(plain);
});

test("the result does not depend on where the pieces end", async () => {
  const raws = fc.array(fc.constantFrom("\r", "\n", ...CASES.map(([raw]) => raw)));
  await fc.assert(
    fc.asyncProperty(raws, fc.integer({ min: 1, max: 20 }), async (parts, size) => {
      const raw = parts.join("");
      expect(await streamed(raw.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [])).toBe(plainText(raw));
    }),
    { seed: 1 },
  );
});

test("an endless progress bar leaves one line, and an endless line is passed on before it ends", async () => {
  expect(await streamed([...Array(200).fill("\rworking".repeat(5000)), "\rdone\n"])).toBe("done\n");
  const endless = (async function* () {
    for (;;) yield "x".repeat(10_000);
  })();
  expect((await plainStream(endless).next()).value).toHaveLength(70_000);
});
