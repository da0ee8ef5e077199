import { Readable } from "node:stream";
import { text as collect } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { redact } from "../../../src/base/secrets/scan.ts";
import { redactStream } from "../../../src/base/secrets/stream.ts";
import { GITHUB_TOKEN, noise, PRIVATE_KEY } from "./samples.ts";

function inPieces(text, size) {
  const pieces = Array.from({ length: Math.ceil(text.length / size) }, (_, n) =>
    text.slice(n * size, (n + 1) * size),
  );
  return collect(redactStream(Readable.from(pieces)));
}

test("however the text is split, the result is that of redacting it whole", async () => {
  const part = fc.constantFrom(
    "plain words",
    "\n",
    "\r\n",
    GITHUB_TOKEN,
    `password = "${noise(12)}"`,
    PRIVATE_KEY,
    PRIVATE_KEY.trim().replace(/^/gm, "+"),
    PRIVATE_KEY.slice(0, 150),
    PRIVATE_KEY.split("\n")[0],
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(part, { maxLength: 8 }),
      fc.integer({ min: 1, max: 200 }),
      async (parts, size) => {
        const text = parts.join(" ");
        expect(await inPieces(text, size)).toBe(await redact(text));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test.each([4093, 65_536])("a line without end loses no secret at the cuts, in pieces of %i", async (size) => {
  const text = `${GITHUB_TOKEN} é password = "${noise(12)}" `.repeat(10_000);
  expect(await inPieces(text, size)).toBe(await redact(text));
});

test.each(["x", `-----BEGIN ${"PRIVATE"} KEY-----\n`, `${noise(64)}\n`])(
  "little is held back of a key's header and then %j without end",
  async (unit) => {
    let read = 0;
    async function* endless() {
      yield PRIVATE_KEY.split("\n")[0];
      for (; read < 1000; read += 1) yield unit.repeat(1000 / unit.length);
    }
    await redactStream(endless()).next();
    expect(read).toBeLessThan(100);
  },
);
