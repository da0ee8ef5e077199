import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { describeFailure } from "../../../src/base/schemas/failure.ts";
import { FailureReader, MAX_FAILURES_CHARS } from "../../../src/validation/failures/reader.ts";
import { captured, read, repeat, ROOT } from "./support.ts";

const NODE = [
  ["Uncaught exception", "test/broken.test.js:1", "Cannot find module '../src/missing.js'"],
  ["test/broken.test.js", "test/broken.test.js:1", "test failed"],
  ["cart > adds prices", "test/cart.test.js:8", "6 !== 5"],
  ["cart > codes > takes #1 off", "src/cart.js:3", "unknown code TEN"],
];
const PYTEST = [
  ["tests/test_cart.py::test_saves", "tests/test_cart.py:22", "OSError: no database"],
  ["tests/test_cart.py::test_adds_prices", "tests/test_cart.py:11", "assert 6 == 5\n +  where 6"],
  ["tests/test_cart.py::TestCodes::test_takes_ten_off[a - b.c]", "shop/cart.py:6", "KeyError: 'a - b.c'"],
];
const GO = [
  ["TestTotal/two_items", "cart/cart_test.go:9", "got 6,\nwant 5"],
  ["TestCodes", "cart/cart_test.go:16", "panic: assignment to entry in nil map"],
  ["TestRate", "tax/cart_test.go:6", "no rate"],
];
const tsc = (file) => [
  ["TS2322", `${file}:1`, "Type 'string' is not assignable to type 'number'."],
  ["TS2345", `${file}:3`, "Types of property 'price' are incompatible."],
];
const JAVA_TEST = "src/test/java/shop/CartTest.java";
const JAVAC = [["error", "src/main/java/shop/Cart.java:4", "symbol:   variable missing"]];

/** For each captured output: the name, the place and a part of the message of every failure. */
const EXPECTED = {
  "node-tap": NODE,
  "node-spec": NODE,
  "node-26-spec": NODE,
  vitest: [
    ["vi/broken.test.mjs", "vi/broken.test.mjs:1", "Cannot find module"],
    ["vi/cart.test.mjs > cart > adds prices", "vi/cart.test.mjs:7", '-   "sum": 5,\n+   "sum": 6,'],
    ["vi/cart.test.mjs > cart > codes > takes ten off", "src/cart.js:3", "RangeError: unknown code TEN"],
    ["vi/cart.test.mjs > cart > same error 1", "vi/cart.test.mjs:12", "Error: shared"],
    ["vi/cart.test.mjs > cart > same error 2", "vi/cart.test.mjs:12", "Error: shared"],
  ],
  "vitest-unhandled": [["Unhandled Rejection", "vi/cart.test.mjs:2", "Error: too late"]],
  jest: [
    ["cart › adds prices", "jest/cart.test.js:6", "Expected: 5\nReceived: 6"],
    ["cart › codes › takes ten off", "src/cart.js:3", "RangeError: unknown code TEN"],
    ["jest/broken.test.js", "jest/broken.test.js:1", "Cannot find module"],
  ],
  mocha: [
    ["waits", "mocha/cart.js", "Timeout of 5ms exceeded"],
    ["cart > adds prices", "mocha/cart.js:7", "6 !== 5"],
    ["cart > codes > takes ten off", "src/cart.js:3", "RangeError: unknown code TEN"],
  ],
  bun: [
    ["cart > adds prices", "bun/cart.test.js:6", "Expected: 5\nReceived: 6"],
    ["cart > takes ten off", "src/cart.js:3", "RangeError: unknown code TEN"],
    ["Unhandled error between tests", "bun/broken.test.js", "Cannot find module"],
  ],
  eslint: [
    ["no-unused-vars", "src/cart.js:5", "'unused' is assigned a value but never used"],
    ["no-undef", "src/cart.js:5", "'missing' is not defined"],
  ],
  unittest: [
    ["tests.test_cart.CartTest.test_takes_ten_off", "shop/cart.py:6", "KeyError: 'TEN'"],
    ["tests.test_cart.CartTest.test_adds_prices", "tests/test_cart.py:7", "AssertionError: 6 != 5"],
  ],
  pytest: PYTEST,
  "pytest-short": PYTEST,
  "pytest-no-traceback": [
    [PYTEST[1][0], "tests/test_cart.py", "assert 6 == 5"],
    [PYTEST[2][0], "tests/test_cart.py", "KeyError: 'a - b.c'"],
    [PYTEST[0][0], "tests/test_cart.py", "OSError: no database"],
  ],
  "pytest-collection": [
    ["broken/test_broken.py", "broken/test_broken.py:1", "No module named 'shop.missing'"],
  ],
  cargo: [
    ["tests::parses", "", "InvalidDigit"],
    ["tests::refuses", "src/lib.rs:24", "did not panic"],
    ["tests::adds_prices", "src/lib.rs:16", "left: 6\n right: 5"],
    ["src/lib.rs - total (line 1)", "src/lib.rs:5", "left: 1"],
  ],
  "cargo-build": [
    ["E0308", "src/lib.rs:26", "mismatched types\nexpected `u32`, found `&str`"],
    ["E0425", "src/lib.rs:26", "cannot find function `missing`"],
  ],
  go: [["error", "broken/broken.go:3", "undefined: missing"], ...GO],
  "go-verbose": GO,
  ctest: [
    ["total", "tests/total.c:4", "Expected 5 Was 6"],
    ["crash", "tests/crash.c:3", "Assertion `1 == 2' failed"],
    ["slow", "", "Timeout"],
  ],
  gcc: [
    ["error", "src/cart.h:1", "expected ‘;’ before ‘}’ token"],
    ["error", "src/cart.c:4", "‘missing’ undeclared"],
    ["error", "src/tax.c:1", "gone.h: No such file"],
    ["link error", "src/link.c", "undefined reference to `gone'"],
  ],
  tsc: tsc("src/cart.ts"),
  "tsc-pretty": tsc("src/cart.ts"),
  "pnpm-recursive": tsc("packages/b/src/cart.ts"),
  maven: [
    ["takesTenOff(shop.CartTest)", `${JAVA_TEST}:9`, "unknown code TEN"],
    ["addsPrices(shop.CartTest)", `${JAVA_TEST}:8`, "expected:<5> but was:<6>"],
  ],
  "maven-3": [
    ["shop.CartTest.takesTenOff", "src/main/java/shop/Cart.java:5", "unknown code TEN"],
    ["shop.CartTest.addsPrices", `${JAVA_TEST}:8`, "expected: <5> but was: <6>"],
  ],
  "maven-build": JAVAC,
  javac: JAVAC,
  gradle: [
    ["shop.CartTest > takesTenOff", `${JAVA_TEST}:9`, "IllegalArgumentException"],
    ["shop.CartTest > addsPrices", `${JAVA_TEST}:8`, "AssertionError"],
  ],
};

const rows = ({ failures }) =>
  failures.map(({ name, path, line, message }) => [name, [path, line].filter(Boolean).join(":"), message]);

const expected = (tool) =>
  EXPECTED[tool].map(([name, place, part]) => [name, place, expect.stringContaining(part)]);

const TOOLS = readdirSync(new URL("../../fixtures/output", import.meta.url)).map((file) => file.slice(0, -4));

test.each(TOOLS)(
  "%s: every failure is named, in pieces of any size, and in a folder with a space",
  async (tool) => {
    expect(rows(await read(captured(tool)))).toEqual(expected(tool));
    const root = "/Users/dev/Application Support/c++ (1)";
    const moved = captured(tool).replaceAll(ROOT, root);
    expect(rows(await read(moved, { root, piece: 7 }))).toEqual(expected(tool));
  },
);

test.each([
  ["node-tap", "# Subtest: passes\n", (n) => `ok ${n} - passes\n  ---\n  duration_ms: 0.1\n  ...`],
  ["node-26-spec", "✔ passes", (n) => `✔ passes ${n} (0.1ms)`],
  ["mocha", "\n\n  1 passing", (n) => `    ✔ passes ${n}`],
  ["jest", "FAIL jest/broken", (n) => `PASS jest/${n}.test.js`],
  ["go-verbose", "=== RUN   TestCodes", (n) => `=== RUN   Test${n}\n--- PASS: Test${n} (0.00s)`],
  ["ctest", "    Start 4", (n) => `    Start 9: t${n}\n9/9 Test #9: t${n} ......   Passed    0.00 sec`],
  ["cargo", "   Doc-tests", (n) => `test passes_${n} ... ok`],
])("%s: thousands of passing lines in between hide nothing", async (tool, mark, line) => {
  const output = captured(tool);
  expect(output).toContain(mark);
  expect(rows(await read(output.replace(mark, repeat(20_000, line) + mark)))).toEqual(expected(tool));
});

test("a test that prints thousands of lines before it fails keeps its message", async () => {
  const noise = repeat(5000, (n) => `step ${n}`);
  for (const [tool, mark] of [
    ["cargo", "debug: items"],
    ["ctest", `${ROOT}/tests/total.c:3`],
    ["pytest", "    def test_adds_prices"],
  ]) {
    expect(rows(await read(captured(tool).replace(mark, noise + mark)))).toEqual(expected(tool));
  }
});

test("a list of many failures is bounded, and counts the rest", async () => {
  const list = await read(repeat(400, (n) => `src/cart.c:${n + 1}:1: error: ${"\u0001long ".repeat(900)}`));
  expect(JSON.stringify(list.failures).length).toBeLessThanOrEqual(MAX_FAILURES_CHARS);
  expect(list.failures.length).toBeGreaterThan(15);
  expect(list.failures.length + list.failures_omitted!).toBe(400);
});

test.each([
  ["an absolute path outside the tree", "/usr/include/cart.h", undefined],
  ["a folder that only ends as the root does", `/mnt${ROOT}/src/cart.h`, undefined],
  ["a dependency's file", "node_modules/x/index.js", undefined],
  ["a name that two files have", "cart_test.go", undefined],
  ["a path from a build folder", "../../src/cart.h", "src/cart.h"],
  ["a path from a subfolder", "cart.h", "src/cart.h"],
  ["backslashes", ".\\src\\cart.h", "src/cart.h"],
  ["a file URL", `file://${ROOT}/src/cart.h`, "src/cart.h"],
  ["spaces and brackets", "app/(shop)/my cart.c", "app/(shop)/my cart.c"],
])("the place, given %s", async (_, printed, path) => {
  const paths = [
    "src/cart.h",
    "index.js",
    "a/cart_test.go",
    "b/cart_test.go",
    "app/(shop)/my cart.c",
    "cart.c",
  ];
  const { failures } = await read(`${printed}:7:1: error: no`, { paths });
  expect(failures).toEqual([{ name: "error", message: "no", ...(path && { path, line: 7 }) }]);
});

test("prose, warnings and endless lines name nothing, and the tree is not listed for them", async () => {
  const reader = new FailureReader([ROOT]);
  const listener = reader.listener();
  listener(
    "To install:\n  1) Run this:\n     make\nerror: it broke\na.c:1:1: warning: unused\n___ banner ___\n",
  );
  for (const character of " _:1(.") listener(`${character.repeat(1_000_000)}\n`);
  expect(await reader.failures(() => Promise.reject(new Error("listed")))).toEqual({ failures: [] });
});

test("two streams do not split each other's lines", async () => {
  const reader = new FailureReader([ROOT]);
  const [out, error] = [reader.listener(), reader.listener()];
  out("a.c:1:1: err");
  error("progress\n");
  out("or: one\n  two");
  const { failures } = await reader.failures(async () => ["a.c"]);
  expect(failures.map(describeFailure)).toEqual(["error (a.c:1)\n  one\n    two"]);
});
