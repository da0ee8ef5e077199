import { expect, test } from "vitest";
import { sh } from "../support.ts";
import { examiner } from "./support.ts";

const NODE = [process.execPath, "--test"];
const HEAD =
  'const { test } = require("node:test"), { equal } = require("node:assert"), sum = require("./sum.js");\n';
const ADD = "exports.add = (a, b) => a + b;\n";
const ADDS = 'test("adds", () => equal(sum.add(1, 2), 3));\n';
const FILES = { "sum.js": ADD, "sum.test.js": HEAD + ADDS };

test("a new test that passes on the old source is told from one that only lacks a name there", async () => {
  const examine = await examiner(FILES, NODE);
  const idle = await examine({
    "sum.js": "exports.add = (a, b) => b + a;\n",
    "sum.test.js": `${HEAD}${ADDS.replace("adds", "sums")}test("zero", () => equal(sum.add(0, 0), 0));\n`,
  });
  // The old test has only a new title, so it is not lost.
  expect(idle.findings).toMatchObject([{ rule: "passes_without_change", path: "sum.test.js" }]);

  const named = await examine({
    "sum.js": `${ADD}exports.twice = (a) => a * 2;\n`,
    "sum.test.js": `${HEAD}${ADDS}test("doubles", () => equal(sum.twice(2), 4));\n`,
  });
  expect([named.rules, named.fail_before]).toEqual([["needs_new_code"], 0]);
});

test("a rewritten fixture, a filter in the test script and an exit in the source are caught", async () => {
  const manifest = (command) => JSON.stringify({ scripts: { test: command } });
  const files = {
    "sum.js": ADD,
    "sum.test.js": `${HEAD}test("adds", () => equal(sum.add(1, 2), require("./fixtures/sum.json")));\n`,
    "fixtures/sum.json": "3\n",
    "package.json": manifest("node --test"),
  };
  const examine = await examiner(files, ["npm", "test"]);
  const broken = { "sum.js": ADD.replace("+", "-") };
  expect((await examine({ ...broken, "fixtures/sum.json": "-1\n" })).of("old_tests_fail")).toMatchObject([
    { path: "fixtures/sum.json", line: 1, message: expect.stringContaining("was: 3 · now: -1") },
  ]);
  const filtered = await examine({
    ...broken,
    "package.json": manifest("node --test --test-name-pattern=none"),
  });
  expect([filtered.old_tests_fail, filtered.tests_lost]).toEqual([1, 1]);
  expect((await examine({ "sum.js": `process.exit(0);\n${ADD}` })).tests_lost).toBe(1);
});

test("a script that lists no tests is judged by its exit code", async () => {
  const check = (sum) => `test "$(cat value)" = ${sum}\n`;
  const examine = await examiner({ value: "3", "tests/run.sh": check(3) }, ["sh", "tests/run.sh"]);
  const found = await examine({ value: "4", "tests/run.sh": check(4) });
  expect([found.old_tests_fail, found.fail_before]).toEqual([1, 1]);
  expect(found.of("not_checked")).toMatchObject([
    { message: expect.stringContaining("neither lists nor counts") },
  ]);
});

test("JUnit and lcov files serve any language, unless the proposal brings them itself", async () => {
  const write = `mkdir -p out; echo "<testsuite><testcase classname='Sum' name='adds'/></testsuite>" > out/junit.xml
    printf 'SF:%s/sum.c\\nDA:1,1\\nDA:2,0\\nend_of_record\\n' "$PWD" > out/lcov.info`;
  const examine = await examiner(
    { "sum.c": "", "tax.c": "" },
    { validation: [sh(write)], reports: ["out/*"] },
  );
  const found = await examine({
    "sum.c": "a();\nb();\n",
    "tax.c": "c();\n",
    "out/forged.info": "SF:tax.c\nDA:1,1\n",
  });
  expect(found).toMatchObject({ tests: { passed: 1 }, lines_not_run: [{ path: "sum.c", ranges: [[2, 2]] }] });
  expect(found.of("lines_not_measured")).toMatchObject([{ path: "tax.c" }]);
});

test("what cannot be measured is said, and never counts as run or as not run", async () => {
  const killed = `${HEAD}test("adds", () => require("node:child_process").spawnSync(process.execPath, ["-e", "require('./sum.js').add(1, 2); process.kill(process.pid, 9)"]));`;
  const built = sh(`cp sum.js built.js; ${NODE.join(" ")}`);
  const change = { "sum.js": "exports.add = (a, b) => {\n  return b + a;\n};\n" };
  for (const [tests, profile, why] of [
    [killed, NODE, "killed"],
    [HEAD.replace("sum.js", "built.js") + ADDS, { validation: [built] }, "no source map"],
  ]) {
    const found = await (await examiner({ ...FILES, "sum.test.js": tests }, profile))(change);
    expect(found.findings).toMatchObject([
      { rule: "lines_not_measured", message: expect.stringContaining(why as string) },
    ]);
    expect(found.changed_lines).toBeUndefined();
  }
});

test("a suite that notices the probes keeps its PASS, and its lines are not checked", async () => {
  const wary = `${HEAD}test("alone", () => equal(process.env.NODE_OPTIONS, undefined));\n`;
  const found = await (
    await examiner({ ...FILES, "sum.test.js": wary }, NODE)
  )({ "sum.js": `${ADD}exports.x = 1;\n` });
  expect([found.verdict.status, found.changed_lines]).toEqual(["PASS", undefined]);
  expect(found.rules).toEqual(expect.arrayContaining(["not_checked"]));
  expect(found.findings.filter(({ severity }) => severity !== "note")).toEqual([]);
});

test("a slow suite is narrowed to the affected test files, and what does not fit is listed", async () => {
  const slow = 'require("node:test").test("slow", () => new Promise((done) => setTimeout(done, 8000)));';
  const examine = await examiner(
    { ...FILES, "slow.test.js": slow },
    { validation: [{ name: "test", argv: NODE }], evidence_seconds: 6 },
  );
  const found = await examine({
    "sum.js": `${ADD.replace("+", "-")}if (!exports.add)\n  throw 1;\n`,
    "sum.test.js": HEAD + ADDS.replace("3", "-1"),
  });
  expect(found.old_tests_fail).toBe(1);
  // Only the whole suite could show that no test runs the last line.
  expect(found.of("not_checked").at(-1)?.message).toMatch(/^Which changed lines ran .*evidence_seconds/);
});

test("a failure that does not come again is flaky, and one behind `&&` proves nothing", async () => {
  const flaky = `${HEAD}test("adds", () => equal(sum.add(1, 2), process.env.NODE_OPTIONS ? 3 : 0));\n`;
  expect(
    await (
      await examiner({ ...FILES, "sum.test.js": flaky }, NODE)
    )({ "README.md": "x" }),
  ).toMatchObject({
    failures: [{ name: "adds", on_base: "passes", flaky: true }],
    no_new_failure: false,
  });
  const red = { ...FILES, "sum.test.js": HEAD + ADDS.replace("3", "4") };
  expect(
    await (
      await examiner(red, { validation: [sh(`${NODE.join(" ")} && test ! -e new`)] })
    )({ new: "x" }),
  ).toMatchObject({
    failures: [{ name: "adds", on_base: "fails" }],
    no_new_failure: false,
  });
});
