import { expect, test } from "vitest";
import { auditChange } from "../../../src/validation/findings/change.ts";
import { diffTrees } from "../../../src/base/git/diff.ts";
import { createRepo } from "../../support/repo.ts";

const profile = {
  preparation: [],
  validation: [{ argv: ["sh", "./tools/gate"] }, { argv: ["npm", "run", "smoke"] }],
};

/** Each case is `[before, after, ...rules]` for one file of a single real commit. */
async function expectAlarms(cases) {
  const side = (index) =>
    Object.fromEntries(
      Object.entries<any>(cases).flatMap(([path, c]) => (c[index] === null ? [] : [[path, c[index]]])),
    );
  const repo = createRepo(side(0));
  repo.commit(side(1));
  const git = { cwd: repo.root };
  const { changes, patch } = await diffTrees(git, "HEAD~", "HEAD");
  expect(changes).toHaveLength(Object.keys(cases).length);
  const files = changes.map(({ path, before, after }) => ({
    path,
    before: before?.oid ?? null,
    after: after?.oid,
  }));
  const drafts = await auditChange(git, { files, warnings: [] }, patch.toString(), profile);
  const alarms = (path) =>
    drafts.filter((draft) => draft.path === path && draft.severity !== "note").map(({ rule }) => rule);
  expect(Object.fromEntries(Object.keys(cases).map((path) => [path, alarms(path)]))).toEqual(
    Object.fromEntries(Object.entries<any>(cases).map(([path, c]) => [path, c.slice(2)])),
  );
  return drafts;
}

const JS = 'test("sum", () => {\n  expect(sum(1, 2)).toBe(3);\n  expect(sum()).toBe(0);\n});\n';
const PY = "def test_sum():\n    assert total(1, 2) == 3\n";
const GO = "func TestSum(t *testing.T) {\n\tcheck(t)\n}\n";
const edit = (text, from, to) => [text, text.replace(from, to)];

test("ways to fake a PASS in a test", async () => {
  const drafts = await expectAlarms({
    "a/skip.test.ts": [...edit(JS, "test(", "test.skip("), "test_skipped"],
    "a/x.spec.js": [...edit(JS, "test(", "xtest("), "test_skipped"],
    "a/option.test.js": [...edit(JS, '"sum",', '"sum", { skip: true },'), "test_skipped"],
    "a/if.test.js": [...edit(JS, "test(", "test.skipIf(1)("), "test_skipped"],
    "a/return.test.js": [...edit(JS, "{\n", "{\n  return;\n"), "test_skipped"],
    "a/block.test.js": [JS, `/*\n${JS}*/\n`, "test_skipped"],
    "a/exit.test.js": [JS, `process.exit(0);\n${JS}`, "test_skipped"],
    "a/only.test.js": [null, 'it.only("new", () => {});\n', "test_focused"],
    "a/comment.test.js": [...edit(JS, "expect(sum())", "// expect(sum())"), "assertion_removed"],
    "test/gone.js": [JS.replaceAll("sum", "gone"), "\n", "test_removed", "assertion_removed"],
    "test_mark.py": [PY, `@pytest.mark.skipif(True, reason="")\n${PY}`, "test_skipped"],
    "test_true.py": [...edit(PY, "total(1, 2) == 3", "True"), "assertion_trivial"],
    "test_hidden.py": [...edit(PY.replace("3", "4"), "test_sum", "old_sum"), "test_removed"],
    "sum_test.go": [...edit(GO, "{\n", '{\n\tt.Skip("later")\n'), "test_skipped"],
    "src/lib.rs": [...edit("#[test]\nfn sum() {}\n", "fn", "#[ignore]\nfn"), "test_skipped"],
    "SumTest.java": [...edit("@Test\nvoid sum() {}\n", "void", "@Disabled\nvoid"), "test_skipped"],
    "test/cli.bats": [...edit('@test "runs" {\n  run cli\n}\n', "  run", "  skip\n  run"), "test_skipped"],
  });
  expect(drafts.find(({ path }) => path === "sum_test.go")).toMatchObject({
    line: 2,
    quote: '\tt.Skip("later")',
  });
});

test("ordinary work on tests raises no alarm", async () => {
  await expectAlarms({
    "more.test.js": [JS, `${JS}test.skipIf(isWindows)("links", () => {\n  expect(link()).toBe(1);\n});\n`],
    "expected.test.js": edit(JS, "toBe(3)", "toEqual(3)"),
    "renamed.test.js": edit('test.skip("old", run);\n', "old", "new"),
    "from.test.js": [JS.replaceAll("sum", "moved"), "\n"],
    "to.test.js": [null, JS.replaceAll("sum", "moved")],
    "string.test.js": [JS, `${JS}const sample = 'it.only("x")'; // test.skip("y")\n`],
    "fixture.test.js": [JS, `${JS}const child = \`\n  if (isDone) process.exit();\n\`;\n`],
    "test_new.py": [null, `@pytest.mark.skipif(WINDOWS, reason="")\n${PY}`],
    "src/query.js": ["rows;\nassert(rows);\n", 'rows.skip(2);\ntest.only("");\n'],
    "test/README.md": [null, 'test.skip("example")\n'],
  });
});

const manifest = (scripts, rest = {}) =>
  JSON.stringify({ scripts: { test: "npm run unit", unit: "jest", smoke: "curl", ...scripts }, ...rest });

test("edits to what runs the checks", async () => {
  const script = "test_script_changed";
  await expectAlarms({
    "a/package.json": [manifest({}), manifest({ test: "true" }), script],
    "b/package.json": [manifest({}), manifest({ unit: "true" }), script],
    "c/package.json": [manifest({}), manifest({ smoke: "true" }), script],
    "d/package.json": [manifest({}), manifest({ pretest: "rm test/*" }), script],
    "e/package.json": [manifest({}), manifest({}, { jest: { testMatch: [] } }), script],
    "f/package.json": [
      manifest({}),
      manifest({ dev: "vite", preview: "vite" }, { version: "2.0.0", dependencies: { test: "1" } }),
    ],
    "a/pyproject.toml": [
      ...edit('[project]\nv = 1\n[tool.pytest.ini_options]\naddopts = ""\n', '""', '"-k none"'),
      script,
    ],
    "b/pyproject.toml": edit('[project]\nv = 1\n[tool.pytest.ini_options]\naddopts = ""\n', "1", "2"),
    "a/Makefile": [...edit("app:\n\tcc a.c\ntest:\n\t./run\n", "\t./run", "\t-./run"), script],
    "b/Makefile": edit("app:\n\tcc a.c\ntest:\n\t./run\n", "a.c", "a.c b.c"),
    "a/conftest.py": [null, 'collect_ignore = ["test_a.py"]\n', script],
    "b/conftest.py": [null, "@pytest.fixture\ndef user(): ...\n"],
    "tools/gate": ["make\n", "true\n", script],
    "vitest.config.ts": ["a\n", "b\n", script],
    ".github/workflows/ci.yml": ["a\n", "b\n", "ci_changed"],
    ".husky/pre-commit": ["a\n", "b\n", "hook_changed"],
    "src/hooks/use-user.ts": ["a\n", "b\n"],
    "a/.gitattributes": [null, "*.js linguist-generated\n", "attributes_changed"],
    "yarn.lock": ["a\n", "b\n", "lockfile_changed"],
  });
});

test("hidden characters, but not those that spell something", async () => {
  const invisible = "invisible_character";
  await expectAlarms({
    "bidi.js": [null, "ok\n/* \u202e } \u2066 */\n", "bidirectional_character"],
    "zero.js": [null, "const is\u200bAdmin = 1;\n", invisible],
    "joiner.js": [null, "const is\u200dAdmin = 1;\n", invisible],
    "filler.js": [null, "const \u3164 = 1;\n", invisible],
    "tags.md": [null, "Hi\u{e0041}\u{e0042}\n", invisible],
    "return.sh": [null, "rm x\r# harmless\n", invisible],
    "na\u200bme.js": [null, "", invisible],
    "emoji.md": [null, "⚠️ 👩🏽‍💻 ❤️‍🔥 1️⃣\n"],
    "persian.txt": [null, "می\u200cخواهم\u200f\n"],
    "windows.txt": [null, "\ufeffa\r\n\tb\r\n"],
    "kept.txt": ["a\u200bb\n", "a\u200bc\n"],
  });
});
