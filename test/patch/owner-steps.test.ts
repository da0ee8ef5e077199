import { expect, test } from "vitest";
import { takePatch } from "../../src/patch/intake.ts";
import { pathRules } from "../../src/patch/path-rules.ts";
import { combine, fatesOf, stepsOf } from "../../src/patch/steps/rearrangement.ts";
import { steps as parse } from "../changes/writes/steps-support.ts";
import { createRepo } from "../support/repo.ts";
import { memoryTree, refusalOf, take } from "./memory-tree.ts";
import { stepLines } from "../../src/base/step-lines.ts";

const FILES = {
  a: "a\n",
  b: "b\n",
  "dir/c": "c\n",
  "dir/sub/d": "d\n",
  "keys/id_rsa": "secret\n",
  "links/l": { symlink: "../a" },
  "logo.png": "\0png",
  tool: { text: "tool\n", executable: true },
};
const tree = memoryTree(FILES);

const make = (text, rules = {}) => takePatch(undefined, tree, pathRules(rules), { steps: parse(text) });

test.each([
  ["a>x/y logo.png>", "logo.png> a>x/y"],
  ["./dir/>lib", "dir/c>lib/c dir/sub/d>lib/sub/d"],
  ["dir>", "dir/c> dir/sub/d>"],
  ["dir>dir/old", "dir/c>dir/old/c dir/sub/d>dir/old/sub/d"],
  ["dir>lib lib/c>", "dir/c> dir/sub/d>lib/sub/d"],
  ["a>A dir>Dir", "a>A dir/c>Dir/c dir/sub/d>Dir/sub/d"],
  ["a>t b>a t>b", "a>b b>a"],
  ["a>b b>a", "a>b b>a"],
  ["a>b b>c", "a>b b>c"],
  ["b> a>b", "b> a>b"],
  ["a>a/index", "a>a/index"],
  ["dir/c> dir/sub/d>dir", "dir/c> dir/sub/d>dir"],
  ["+a a>run", "a>run +run"],
  ["+dir", "+dir/c +dir/sub/d"],
])("%s comes to %s", async (given, each) => {
  expect(stepsOf((await make(given)).steps)).toEqual(parse(each));
});

test.each([
  ["a>b", "target_exists"],
  ["a>dir", "target_exists"],
  ["a>b/x", "target_exists"],
  ["a>x b>x", "target_exists"],
  ["a>B", "case_collision"],
  ["dir/c>Dir/c", "case_collision"],
  ["nothing>", "missing_file"],
  ["+nothing", "missing_file"],
  ["keys>", "protected_path"],
  ["keys/id_rsa>plain", "protected_path"],
  ["a>.env", "protected_path"],
  ["+keys/id_rsa", "protected_path"],
  ["a>../x", "unsafe_path"],
  ["a>.git/hooks/pre-commit", "unsafe_path"],
  [".>", "unsafe_path"],
  ["links>", "symlink"],
  ["+links/l", "symlink"],
  ["a>links/l/x", "symlink"],
  ["a>x x>a", "no_change"],
  ["+tool", "no_change"],
])("%s is refused as %s", async (given, rule) => {
  expect((await refusalOf(make(given))).details.problems).toMatchObject([{ rule }]);
});

test("both ends of a move must be in scope", async () => {
  for (const step of ["a>dir/a", "dir/c>c"]) {
    const { details } = await refusalOf(make(step, { allowedPaths: [["dir/"]] }));
    expect(details.problems).toMatchObject([{ rule: "out_of_scope" }]);
  }
});

test("edits name the paths after the steps, and a new script can be executable", async () => {
  const edit = (path) => [
    { path, old_text: "a", new_text: "A" },
    { path: "run.sh", content: "true\n" },
  ];
  const steps = parse("a>x +run.sh");
  expect((await take(tree, edit("x"), {}, { steps })).files).toMatchObject([
    { path: "x", mode: "100644", content: Buffer.from("A\n") },
    { path: "run.sh", mode: "100755" },
  ]);
  expect((await refusalOf(take(tree, edit("a"), {}, { steps }))).message).toContain("after the steps");
});

/** The steps that the refusal of a patch offers, and what the patch then writes. */
async function offered(view, patch) {
  let steps;
  const error = await refusalOf(take(view, patch, {}, { offer: async (found) => ((steps = found), []) }));
  expect(error.code).toBe("PATCH_REJECTED");
  const files = steps && (await take(view, patch, {}, { steps })).files;
  return { error, steps, files: files?.map(({ path, content }) => `${path}: ${content}`) };
}

test("git's diff of deletes, renames and modes is refused, with the steps that make it acceptable", async () => {
  const long = "1\n2\n3\n4\n5\n6\n7\n8\n";
  const files = { "old é.txt": long, "x y": "same\n", "logo.png": "\0png", empty: "", sh: "true\n" };
  const repo = createRepo(files);
  repo.git("rm", "-q", "logo.png", "empty", "x y");
  repo.git("mv", "old é.txt", "new");
  repo.write({ new: `${long}9\n`, "z/x y": "same\n", "logo.png/run": "go\n" });
  repo.git("add", "--all");
  repo.git("update-index", "--chmod=+x", "sh", "new", "logo.png/run");
  const result = await offered(memoryTree(files), repo.raw("diff", "--cached", "-M"));
  expect(result.steps).toEqual(
    expect.arrayContaining([
      ...parse("empty> logo.png> +sh +new +logo.png/run"),
      { action: "move", path: "old é.txt", to: "new" },
      { action: "move", path: "x y", to: "z/x y" },
    ]),
  );
  expect(result.files).toEqual(["logo.png/run: go\n", `new: ${long}9\n`]);
});

const envelope = (body) => `*** Begin Patch\n${body}\n*** End Patch\n`;

test.each([
  ["*** Delete File: a", "a>", []],
  ["*** Update File: a\n*** Move to: x", "a>x", []],
  ["*** Update File: a\n*** Move to: x\n@@\n-a\n+A", "a>x", ["x: A\n"]],
])("%j is accepted with %s", async (body, steps, files) => {
  expect(await offered(tree, envelope(body))).toMatchObject({ steps: parse(steps), files });
});

test.each([
  ["*** Delete File: ../f", "unsafe_path"],
  ["*** Update File: a\n*** Move to: b", "target_exists"],
  ["*** Update File: a\n*** Move to: x\n@@\n-wrong\n+A", "context_mismatch"],
])("%j gets no offer, and names its other problem", async (body, rule) => {
  const { error, steps } = await offered(tree, envelope(body));
  expect([steps, error.details.problems.at(-1).rule]).toEqual([undefined, rule]);
});

test("a step that does something else does not excuse a declared one", async () => {
  const refusal = await refusalOf(take(tree, envelope("*** Delete File: a"), {}, { steps: parse("a>x") }));
  expect(refusal.details.problems[0].rule).toBe("delete");
});

test.each([
  ["a>x", "x>y", "a>y"],
  ["a>x", "x>a", ""],
  ["a>x", "x>", "a>"],
  ["a>x", "b>a", "a>x b>a"],
  ["", "added>y", ""],
  // The patch between them added a new `a`.
  ["a>x", "a>", "a>x"],
])("%j and then %j are %j", async (first, second, both) => {
  const combined = await combine(fatesOf(parse(first)), fatesOf(parse(second)), tree);
  expect(combined).toEqual(fatesOf(parse(both)));
});

test("many steps are put in few lines, and none is left out", () => {
  const many = parse("src/a>lib/a src/x/b>lib/x/b a>b old/1> old/2> +run");
  expect(stepLines(many, 3)).toEqual([
    "move 2 files in src/ to lib/",
    "move a to b",
    "delete 2 files in old/",
    "make run executable",
  ]);
});
