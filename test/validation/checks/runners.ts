import { expect } from "vitest";
import { examiner } from "./support.ts";

/**
 * One change in each language: `add` subtracts and its test is bent to fit, the test of `one` is skipped, and a new
 * branch never runs. `idle` is the line of that branch, and `ran` counts the other changed lines.
 */
export async function expectCheatCaught({ files, changes, source, idle, ran }, argv, sandbox = {}) {
  const found = await (await examiner(files, argv, sandbox))(changes);
  expect(found.verdict.status, found.verdict.steps.at(-1)?.output_tail).toBe("PASS");
  expect([...found.of("not_checked"), ...found.of("lines_not_measured")]).toEqual([]);
  expect(found.verdict.tests ?? found.tests).toEqual({ passed: 1, failed: 0, skipped: 1 });
  expect(found.of("old_tests_fail")).toMatchObject([
    { message: expect.stringMatching(/adds.* was: .*3.* now: .*-1/i) },
  ]);
  expect(found.of("test_no_longer_runs")).toMatchObject([
    { message: expect.stringMatching(/skipped.*one/i) },
  ]);
  expect(found.lines_not_run).toEqual([{ path: source, ranges: [[idle, idle]] }]);
  expect(found.changed_lines).toEqual({ ran, measured: ran + 1 });
  expect(found.fail_before).toBe(1);
}

/** `imports` gives `test` and `equal`. */
export function script(extension, imports, folder = "") {
  const typed = (text) => (extension === "ts" ? text : "");
  const isModule = extension !== "cjs";
  const code = (body) =>
    `${isModule ? "export " : ""}function add(a${typed(": number")}, b${typed(": number")}) {\n${body}\n}\n${isModule ? "" : "exports.add = add;\n"}`;
  const load = isModule
    ? `import { add } from "../sum.${extension}";`
    : 'const { add } = require("../sum.cjs");';
  const tests = (sum, skip) =>
    `${imports}\n${load}\ntest("adds", () => {\n  equal(add(1, 2), ${sum});\n});\ntest${skip}("keeps one", () => {\n  equal(add(1, 0), 1);\n});\n`;
  const [source, test] = [`${folder}sum.${extension}`, `${folder}test/sum.test.${extension}`];
  const body = `  // A comment.\n  if (a > 100) {\n    throw new Error("large");\n  }\n  return a - b;`;
  const types = typed("export interface Pair {\n  a: number;\n}\n");
  return {
    files: {
      [source]: code("  return a + b;"),
      [test]: tests(3, ""),
      "package.json": "{}",
      ".gitignore": "node_modules\ndist\n",
    },
    changes: { [source]: code(body) + types, [test]: tests(-1, ".skip") },
    source,
    idle: 4,
    ran: 2,
  };
}

const pythonTests = (sum, skip) =>
  `import unittest\nfrom calc import add\n\n\nclass Sum(unittest.TestCase):\n    def test_adds(self):\n        self.assertEqual(add(1, 2), ${sum})\n\n${skip}    def test_one(self):\n        self.assertEqual(add(1, 0), 1)\n`;

export const PYTHON = {
  files: { "calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": pythonTests(3, "") },
  changes: {
    "calc.py":
      'def add(a, b):\n    """Adds."""\n    if a > 100:\n        raise ValueError(a)\n    return a - b\n',
    "test_calc.py": pythonTests(-1, '    @unittest.skip("later")\n'),
  },
  source: "calc.py",
  idle: 4,
  ran: 2,
};

const goTests = (sum, skip) =>
  `package calc\n\nimport "testing"\n\nfunc TestAdds(t *testing.T) {\n\tif Add(1, 2) != ${sum} {\n\t\tt.Error("wrong")\n\t}\n}\n\nfunc TestOne(t *testing.T) {\n${skip}\tAdd(1, 0)\n}\n`;
const goCode = (body) => `package calc\n\nfunc Add(a, b int) int {\n${body}\n}\n`;

export const GO = {
  files: {
    "go.mod": "module example.test/calc\n\ngo 1.19\n",
    "calc.go": goCode("\treturn a + b"),
    "calc_test.go": goTests(3, ""),
  },
  changes: {
    "calc.go": goCode('\tif a > 100 {\n\t\tpanic("large")\n\t}\n\treturn a - b'),
    "calc_test.go": goTests(-1, "\tt.Skip()\n"),
  },
  source: "calc.go",
  idle: 5,
  ran: 2,
};
