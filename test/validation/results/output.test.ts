import { expect, test } from "vitest";
import { FailureReader } from "../../../src/validation/failures/reader.ts";
import { readJunit } from "../../../src/validation/results/reports.ts";
import { captured, ROOT } from "../failures/support.ts";

function parse(output) {
  const reader = new FailureReader([ROOT]);
  reader.listener()(output);
  return reader.end();
}

const listed = (output) => parse(output).tests.map(({ name, status }) => `${status} ${name}`);

test.each([
  ["node-tap", 2, 3, 1],
  ["node-spec", 2, 3, 1],
  ["node-26-spec", 2, 3, 1],
  ["vitest", 1, 4, 0],
  ["jest", 1, 2, 0],
  ["mocha", 1, 3, 0],
  ["bun", 1, 3, 1],
  ["pytest", 1, 3, 0],
  ["unittest", 1, 2, 1],
  ["cargo", 1, 4, 0],
  ["ctest", 1, 3, 0],
  ["maven", 1, 2, 0],
  ["maven-3", 1, 2, 0],
  ["gradle", 1, 2, 0],
])("%s: the tests are counted", (tool, passed, failed, skipped) => {
  expect(parse(captured(tool)).counts).toEqual({ passed, failed, skipped });
});

test("go without -v ran tests that it does not count, and a compiler ran none", () => {
  expect(parse(captured("go"))).toMatchObject({ counts: undefined, tests: [], ranTests: true });
  expect(parse(captured("tsc"))).toMatchObject({ counts: undefined, ranTests: false });
});

test.each(["node-tap", "node-spec", "node-26-spec"])(
  "%s: each test is listed once, with its suites",
  (tool) => {
    expect(listed(captured(tool))).toEqual([
      "failed test/broken.test.js",
      "passed cart > is a function",
      "failed cart > adds prices",
      "failed cart > codes > takes #1 off",
      "skipped cart > later",
      "passed passes",
    ]);
  },
);

test("go's JSON gives the same tests as -v, each with its package", () => {
  const verbose = captured("go-verbose");
  const events = verbose
    .split("\n")
    .map((line) => JSON.stringify({ Time: "t", Package: "p", Output: `${line}\n` }));
  expect(parse(events.join("\n")).tests).toEqual(parse(verbose).tests);
  expect(parse(verbose).tests).toContainEqual(
    expect.objectContaining({ name: "TestRate", status: "failed", file: expect.stringMatching(/tax$/) }),
  );
});

test.each(["web:test: ", "[0] ", "[web]: ", "➤ YN0000: [web]: ", "web: ", "web test: ", "web-1  | "])(
  "the label %j is read through",
  (label) => {
    const { failures, counts } = parse(captured("node-tap").replace(/^/gm, label));
    expect(counts).toEqual({ passed: 2, failed: 3, skipped: 1 });
    expect(failures.map(({ name }) => name)).toContain("cart > adds prices");
  },
);

test("an assertion with a message of its own keeps its values", () => {
  const output = captured("node-tap").replace(/error: \|-\n.*\n.*\n.*6 !== 5\n.*/, "error: 'wrong total'");
  const failure = parse(output).failures.find(({ name }) => name === "cart > adds prices");
  expect(failure?.message).toEqual(["wrong total", "expected: 5", "actual: 6"]);
});

test("a runner that stops at a failure has told only a part", () => {
  // Only with --no-fail-fast does cargo end by counting the failed targets.
  const stopped = captured("cargo").split("error: 2 targets failed")[0];
  const outputs = [stopped, captured("pytest-collection"), captured("cargo"), captured("pytest")];
  expect(outputs.map((output) => parse(output).isPartial)).toEqual([true, true, false, false]);
});

test("JUnit: nested suites, a byte order mark, entities and CDATA", () => {
  const xml = `\ufeff<?xml version="1.0"?><!DOCTYPE a [<!ENTITY x "boom">]><testsuites><testsuite><testsuite>
    <testcase classname="shop.CartTest" name="adds"><failure message="expected: &lt;5&gt;&#10;but was: 6"><![CDATA[Error
\tat shop.CartTest.adds(CartTest.java:8)]]></failure></testcase>
    <testcase classname="shop.CartTest" name="later &x;"><skipped/></testcase>
    <testcase classname="tests.test_cart.TestCodes" name="test_ten[a.b]" file="tests/test_cart.py"/>
  </testsuite></testsuite></testsuites>`;
  expect(readJunit(xml)).toMatchObject([
    { name: "shop.CartTest.adds", status: "failed", message: "expected: <5>\nbut was: 6" },
    { name: "shop.CartTest.later &x;", status: "skipped" },
    { name: "tests/test_cart.py::TestCodes::test_ten[a.b]", status: "passed" },
  ]);
});
