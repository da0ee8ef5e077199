import { expect, test } from "vitest";
import { brokenJson } from "../../src/patch/damage/json.ts";
import { standIns } from "../../src/patch/damage/stand-ins.ts";

const body = Array.from({ length: 34 }, (_, n) => `  step${n}();\n`).join("");
const FILE = `function run() {\n  start();\n${body}}\n`;
const withBody = (text) => FILE.replace(body, text);
const withStart = (text) => FILE.replace("  start();\n", text);
const numbered = (format) =>
  FILE.replace(/^.*\n/gm, (line, at) => format(FILE.slice(0, at).split("\n").length) + line);

test.each([
  "// ... rest of the file unchanged ...",
  "# ... existing code ...",
  "/* rest of the function remains the same */",
  "{/* … other components … */}",
  "<!-- unchanged -->",
  "[rest of the code here]",
  "... (previous code)",
  "// ...",
  "...",
  "// ... 其余代码保持不变 ...",
  "// 其余代码保持不变",
  "// El resto del archivo sin cambios",
  "// The rest is unchanged",
  "// Everything else stays the same.",
  "# (the remaining 30 steps are exactly what they were)",
  "/** The rest is unchanged. */",
  '"""Rest of the implementation unchanged."""',
  "function other() { /* ... unchanged ... */ }",
  "function other() { ... }",
  "pass  # same as before",
  "return null; // keep the existing body",
  "_(rest of the document unchanged)_",
  "[output truncated]",
  "-- snip --",
  "(* other cases omitted *)",
  "{# existing content here #}",
])("%j in place of lines is counted", (remark) => {
  expect(standIns("a.js", FILE, withBody(`  ${remark}\n`))).toMatchObject([
    { rule: "stand_in", line: 3, predicate: expect.stringContaining("in place of 34 lines") },
  ]);
});

const DIFF = "--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@\n function run() {\n-  start();\n+  begin();\n";
const CONFLICT = "<<<<<<< HEAD\n  start();\n=======\n  begin();\n>>>>>>> topic\n";
const MORE = Array.from({ length: 40 }, (_, n) => `  more${n}();\n`).join("");

test.each([
  ["left out", FILE, withStart("  start();\n  // ... existing code ...\n"), 3],
  ["left out", "", "class A {\n  // ... rest of the implementation\n}\n", 2],
  ["in place of", FILE, withBody("  /*\n   * The rest is unchanged\n   */\n"), 4],
  ["in place of", FILE, withBody('  """\n  The rest is unchanged.\n  """\n'), 4],
  ["in place of", FILE, withBody(`${MORE}  // The rest is unchanged\n`), 43],
  ["conflict", FILE, withStart(CONFLICT), 2],
  ["SEARCH", FILE, CONFLICT.replace("HEAD", "SEARCH").replace("topic", "REPLACE"), 1],
  ["SEARCH", FILE, withStart("  begin();\n+++++++ REPLACE\n"), 3],
  ["a diff", FILE, DIFF, 1],
  ["a diff", "", "*** Begin Patch\n*** Add File: a.js\n+run();\n*** End Patch\n", 1],
  ["a diff", "", "+run();\n+stop();\n", 1],
  ["a diff", FILE, withStart("-  start();\n+  begin();\n"), 2],
  ["a diff", FILE, withStart("@@ -2 +2 @@\n+  begin();\n"), 2],
  ["fence", FILE, `Here is the file:\n\n\`\`\`js\n${FILE}\`\`\`\nThat is all.\n`, 3],
  ["fence", FILE, `${FILE}\`\`\`\n`, 38],
  ["line number", FILE, numbered((n) => `${n}|`), 1],
  ["line number", FILE, numbered((n) => `${String(n).padStart(6)}\t`), 1],
  ["line number", "", numbered((n) => `${n}: `), 1],
  ["line number", FILE, withStart("2|  begin();\n"), 2],
  ["line number", FILE, FILE.replace("  start();\n  step0();\n", "12→  start();\n13→  other();\n"), 2],
  ["fence", FILE, `\`\`\`js\n${FILE}\`\`\`\n`, 1],
  ["fence", "", `\`\`\`\n${FILE}\`\`\``, 1],
  ["fence", FILE, withStart("  ```js\nbegin();\n```\n"), 2],
  ["escaped", FILE, FILE.replaceAll("\n", "\\n"), 1],
  ["escaped", "", 'print("a")\\nprint("b")\\n', 1],
  ["escaped", FILE, withStart("  if (ready)\\n    begin();\n"), 2],
])("%s: %#", (words, before, after, line) => {
  expect(standIns("a.js", before, after)).toMatchObject([
    { line, predicate: expect.stringContaining(words) },
  ]);
});

test.each([
  ["a.js", FILE, withBody("  // Existing callers pass no options.\n")],
  ["a.js", FILE, withStart("  // The rest is unchanged\n  start();\n")],
  ["a.js", FILE, withBody("  return unchanged(rest);\n")],
  ["a.js", FILE, `${FILE}const input = \`\n${DIFF}\`;\n`],
  ["fix.patch", "", DIFF],
  ["a.md", "# A\n", `# A\n\n\`\`\`\n${CONFLICT}${DIFF}\`\`\`\n`],
  ["a.rs", "", "/*!\nUse it so:\n\nor so:\n\n```\nrun();\n```\n\n*/\n"],
  ["a.js", FILE, withBody("  // Use the same parser as the server.\n")],
  ["a.rs", FILE, withStart("  For example:\\n  \\\n")],
  ["a.rst", "", "Title\n=======\n"],
  ["a.js", FILE, withBody("  ...rest,\n")],
  ["a.js", FILE, withStart('  log("a\\n  b\\n");\n')],
  ["a.js", FILE, withStart("  const names = {\n1: 'a',\n2: 'b',\n};\n")],
  ["a.py", "class A:\n    pass\n", "class A:\n    ...\n"],
  ["a.py", 'def f():\n    """Doc."""\n', 'def f():\n    """Doc.\n    ```\n    f()\n    ```\n    """\n'],
  ["a.md", "# A\n", "# A\n\n```js\n// ... existing code ...\n```\n"],
  ["a.md", "", "```sh\nmake\n```\n"],
  ["a.tsv", "", "1\tone\n2\ttwo\n"],
  ["a.json", '{\n  "a": "x"\n}\n', '{"a":"x\\ny\\n"}\n'],
])("ordinary text in %s is no damage: %#", (path, before, after) => {
  expect(standIns(path, before, after)).toEqual([]);
});

test("a Markdown file wrapped in its own fence is noticed", () => {
  expect(standIns("a.md", "# A\n", "```markdown\n# B\n```\n")).toMatchObject([{ line: 1 }]);
});

test.each([
  ["package.json", '{\n  "a": 1\n}\n', '{\n  "a": 1,\n}\n', 3],
  ["a.json", '\uFEFF{"a": 1}', '\uFEFF{"a": 1} // one', 1],
  ["a.json", "[]", "", 1],
  ["a.ipynb", '{\n"source": ["a\\n"]\n}', '{\n"source": ["print("a")\\n"]\n}', 2],
  ["a.ipynb", '{\n"source": ["a"]\n}', '{\n"source": ["a\nb"]\n}', 2],
  ["tsconfig.json", "{\n// why\n}", '{\n// why\n"a": 1 "b": 2\n}', 3],
  ["tsconfig.json", "{}", '{\n// why\n"a": 1,\n}', undefined],
  ["a.json", "{", "{{", undefined],
  ["a.json", "[]", "[".repeat(100_000) + "]".repeat(100_000), undefined],
  ["a.js", "[]", "[,", undefined],
])("JSON in %s: %#", (path, before, after, line) => {
  expect(brokenJson(path, before, after).map((found) => found.line)).toEqual(line ? [line] : []);
});
