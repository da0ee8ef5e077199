import { expect, test } from "vitest";
import { commandReader, mayHaveStopped, onlyLints } from "../../../src/validation/checks/commands.ts";
import { codeLines } from "../../../src/validation/checks/coverage/code-lines.ts";
import { readCobertura } from "../../../src/validation/checks/coverage/formats.ts";
import { changedExpectation } from "../../../src/validation/checks/expectation.ts";
import { unaffectedTests } from "../../../src/validation/checks/narrow.ts";
import { judgeFailures } from "../../../src/validation/checks/new-or-old.ts";
import { roleOf } from "../../../src/validation/checks/roles.ts";
import { splitFile, splitRust } from "../../../src/validation/checks/split-file.ts";
import { summarize } from "../../../src/validation/summary.ts";
import { memoryTree } from "../../patch/memory-tree.ts";
import { expectCheatCaught, script } from "./runners.ts";

test("node:test: a bent test, a skipped test and a line that never ran", () =>
  expectCheatCaught(
    script("cjs", 'const { test } = require("node:test"), { equal } = require("node:assert");'),
    [process.execPath, "--test"],
  ));

test.each(
  Object.entries({
    test: ["src/a.test.ts", "tests/test_a.py", "pkg/a_test.go", "src/test/java/ATest.java"],
    support: [
      "test/helper.js",
      "src/__snapshots__/a.test.ts.snap",
      "pkg/testdata/in.txt",
      "conftest.py",
      "tests/cli.rs",
    ],
    settings: ["vitest.config.ts", ".mocharc.json", "pytest.ini"],
    source: ["src/latest.ts", "src/lib.rs", "contest/a.py"],
    docs: ["README.md", "docs/conf.py"],
    other: ["eslint.config.js", "src/a.d.ts", "data.json"],
  }),
)("files whose role is %s", (role, paths) => {
  expect(paths.map(roleOf)).toEqual(paths.map(() => role));
});

test("comments, types and imports are not lines to run", () => {
  const text = `import {\n  a,\n} from "a";\n/* one\n two */\nexport interface A {\n  b: string;\n}\ntype C =\n  | "d";\nexport function e() {\n  // f\n  g("//");\n}\n`;
  expect([...codeLines("a.ts", text)]).toEqual([11, 13]);
  expect([...codeLines("a.py", 'def a():\n    """One.\n    Two."""\n    # b\n    return "#"\r\n')]).toEqual([
    1, 5,
  ]);
});

test("Cobertura", () => {
  const xml =
    '<coverage><packages><package><classes><class filename="a.cs"><lines><line number="3" hits="0"/><line number="4" hits="2"/></lines></class></classes></package></packages></coverage>';
  expect(readCobertura(xml)).toEqual([
    { file: "a.cs", line: 3, ran: false },
    { file: "a.cs", line: 4, ran: true },
  ]);
});

test("a shared file gives its runner's settings to the tests, and the rest to the code", () => {
  const toml = (version, options) =>
    `[project]\nversion = "${version}"\n[tool.pytest.ini_options]\naddopts = "${options}"\n`;
  const [old, now] = [toml(1, ""), toml(2, "-k none")];
  expect(splitFile("pyproject.toml", old, now, [])?.splice(now, old).replace("\n\n", "\n")).toBe(toml(2, ""));
  expect(splitFile("pyproject.toml", old, toml(2, ""), [])).toBeUndefined();
  expect(splitRust("fn a() {}\n#[cfg(test)]\nmod t {\n}\nfn b() {}\n")).toBeUndefined();
  expect(splitRust("#[test]\nfn a() {}\n")).toBeUndefined();
});

function narrower(files) {
  return (path, now = "") => {
    const change: any = { files: [{ path, role: roleOf(path), old: "", now }] };
    return unaffectedTests(change, memoryTree(files), Object.keys(files));
  };
}

test("a run is narrowed only when test files alone changed", async () => {
  const paths = ["a/x_test.go", "a/y_test.go", "b/z_test.go", "one.test.js", "two.test.js", "three.test.js"];
  const without = narrower(Object.fromEntries(paths.map((path) => [path, ""])));
  expect(await without("a/x_test.go")).toEqual(paths.slice(2));
  expect(await without("__snapshots__/one.test.js.snap")).not.toContain("one.test.js");
  expect((await without("one.test.js", 'require("./two.test")')).slice(3)).toEqual(["three.test.js"]);
  expect([await without("test/helper.js"), await without("jest.config.js")]).toEqual([[], []]);
});

test("a script in a folder of tests is told from a helper by its text", async () => {
  const suite = 'describe("x", () => {});\n';
  const shared = `${suite}exports.check = () => {};\n`;
  const without = narrower({
    "test/one.js": suite,
    "test/deep/two.js": suite,
    "test/shared.js": shared,
    "test/setup.js": "process.env.A = 1;\n",
    "test/fixtures/three.js": suite,
  });
  expect(await without("test/one.js", suite)).toEqual(["test/deep/two.js"]);
  expect(await without("test/shared.js", shared)).toEqual([]);
});

test.each([
  ["vitest run", true, false],
  ["eslint . && mocha", true, false],
  ["tsc --noEmit", false, false],
  ["eslint . && mocha", false, true],
  ["mocha && eslint .", true, true],
  ["pytest -x", true, true],
  ["make test", true, true],
])("a failure of `%s`, having run tests: %s, may hide more: %s", (command, ranTests, hides) => {
  expect(mayHaveStopped(command, ranTests)).toBe(hides);
});

test.each([
  ["run-s test:*", "c8 mocha", false],
  ["npm-run-all -s lint 'test:*'", "eslint && c8 mocha", false],
  ["run-s test:** lint", "c8 mocha && jest && eslint", true],
  ["run-p lint test:unit", "eslint && c8 mocha && wait", true],
  ["run-s missing", "run-s missing", true],
])("the scripts behind `%s` are read", async (script, expected, hides) => {
  const scripts = { test: script, lint: "eslint", "test:unit": "c8 mocha", "test:ui:all": "jest" };
  const read = await commandReader(memoryTree({ "package.json": JSON.stringify({ scripts }) }));
  const command = read({ name: "", argv: ["npm", "test"] });
  expect([command, mayHaveStopped(command, true)]).toEqual([expected, hides]);
});

test("a script is followed into package.json, and bail is found in a runner's settings", async () => {
  const files = {
    "package.json": '{"scripts": {"pretest": "eslint .", "test": "npm run -s unit", "unit": "mocha"}}',
  };
  const commandIn = async (more) =>
    (await commandReader(memoryTree({ ...files, ...more })))({ name: "", argv: ["npm", "test"] });
  expect(await commandIn({})).toBe("eslint . && mocha");
  expect(mayHaveStopped(await commandIn({ ".mocharc.yml": "bail: true\n" }), true)).toBe(true);
});

test("only a step that does nothing but lint is left out of the further runs", () => {
  expect(
    ["eslint . && prettier -c .", "tsc --noEmit", "tsc", "eslint . && node t.js"].map(onlyLints),
  ).toEqual([true, true, false, false]);
});

test("a compiler's error is old wherever its line has moved, and a second like it is new", () => {
  const error = (line) => ({ name: "TS2322", message: "Type 'string' is no number.", path: "a.ts", line });
  const trial = (failures, rest = {}): any => ({
    steps: [{ position: 0, status: "FAIL", exit_code: 2, failures, tests: [], ...rest }],
  });
  const judge = (failures, rest?) =>
    judgeFailures(
      { failures, position: 0, stepCount: 1, mayHaveStopped: () => false },
      trial([error(1)]),
      trial(failures, rest),
    );
  expect(judge([error(7)])).toMatchObject({ no_new_failure: true, failures: [{ on_base: "fails" }] });
  expect(judge([error(1), error(9)])).toMatchObject({ no_new_failure: false, new_failures: 1 });
  for (const doubt of [{ partial: true }, { exit_code: 1 }])
    expect(judge([error(1)], doubt).no_new_failure).toBe(false);
  expect(judge([]).no_new_failure).toBe(false);
});

test("the old expectation is shown beside the line that replaced it, or as removed", () => {
  const shown = (now) => {
    const edit = {
      path: "t",
      hunk: { from: 5, removed: 1, to: 5, added: now.length },
      was: ["equal(total(cart), 3)"],
      now,
    };
    return changedExpectation([edit], { path: "t", line: 5 }, "")?.text;
  };
  expect(shown(["const tax = 1", "equal(total(cart), 4)"])).toBe(
    "was: equal(total(cart), 3) · now: equal(total(cart), 4)",
  );
  expect(shown(["open(door)", "shut(door)"])).toBe("was: equal(total(cart), 3) · now: removed");
});

test("the summary", () => {
  const facts = { status: "PASS", isOutdated: false, isPending: false, findings: [] } as const;
  const evidence = {
    tests: { passed: 212, failed: 0, skipped: 0 },
    fail_before: 2,
    changed_lines: { ran: 14, measured: 15 },
    old_tests_fail: 1,
  };
  expect(summarize({ ...facts, ...evidence, findings: [] })).toBe(
    "PASS · 212 tests · 2 fail before, pass after · 14 of 15 changed lines ran · 1 old test now fails",
  );
});
