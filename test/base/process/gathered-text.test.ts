import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { gatheredText } from "../../../src/base/process/gathered-text.ts";

async function piecesOf(stream) {
  const pieces = [];
  for await (const piece of gatheredText(stream)) pieces.push(piece);
  return pieces;
}

test("many lines come whole and in few pieces of bounded size", async () => {
  const lines = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`);
  const pieces = await piecesOf(Readable.from(lines, { objectMode: false }));
  expect(pieces.join("") === lines.join("")).toBe(true);
  expect(pieces.length).toBeLessThan(lines.length / 20);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(128 * 1024);
});

test("a little text does not wait for more, and a stream that breaks off keeps what it gave", async () => {
  const stream = new PassThrough();
  const pieces = gatheredText(stream);
  stream.write("ready\n");
  expect(await pieces.next()).toEqual({ value: "ready\n", done: false });
  const last = pieces.next();
  stream.once("data", () => stream.destroy(new Error("cut"))).write("last");
  expect([(await last).value, (await pieces.next()).done]).toEqual(["last", true]);
});
