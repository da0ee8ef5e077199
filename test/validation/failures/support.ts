import { readFileSync } from "node:fs";
import { plainText } from "../../../src/base/process/plain-text.ts";
import { FailureReader } from "../../../src/validation/failures/reader.ts";

/** What a real tool printed for a small project, whose folder was then renamed to this. */
export const ROOT = "/home/dev/shop";

export const captured = (name) =>
  plainText(readFileSync(new URL(`../../fixtures/output/${name}.txt`, import.meta.url), "utf8"));

export const PATHS = [
  "src/cart.js test/cart.test.js test/broken.test.js vi/cart.test.mjs vi/broken.test.mjs",
  "jest/cart.test.js jest/broken.test.js mocha/cart.js index.js",
  "bun/cart.test.js bun/broken.test.js",
  "shop/cart.py tests/test_cart.py broken/test_broken.py __init__.py src/lib.rs",
  "cart/cart_test.go tax/cart_test.go broken/broken.go testing.go",
  "tests/total.c tests/crash.c src/cart.c src/cart.h src/tax.c src/link.c",
  "src/cart.ts packages/a/src/cart.ts packages/b/src/cart.ts",
  "src/main/java/shop/Cart.java src/test/java/shop/CartTest.java",
].flatMap((line) => line.split(" "));

export function read(output, { root = ROOT, paths = PATHS, piece = 65_536 } = {}) {
  const reader = new FailureReader([root]);
  const listener = reader.listener();
  for (let start = 0; start < output.length; start += piece) listener(output.slice(start, start + piece));
  return reader.failures(async () => paths);
}

export const repeat = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");

/** A word without digits for each number, since real tests differ in their names. */
export const word = (n) => String(n).replace(/\d/g, (digit) => "abcdefghij"[digit]);
