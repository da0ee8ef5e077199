export const DEMO_FILES = {
  "cart.mjs": `export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
`,
  "cart.test.mjs": `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./cart.mjs";

test("quantities multiply", () => assert.equal(total([{ price: 4, quantity: 3 }]), 12));
test("an item without a quantity counts once", () => assert.equal(total([{ price: 5 }]), 5));
`,
};

export const CONFIG = {
  commands: { test: [process.execPath, "--test", "{paths}"] },
  validation: { preparation: [], validation: [{ name: "test", argv: [process.execPath, "--test"] }] },
};
