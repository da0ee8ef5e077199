import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { toErrorBody } from "../../src/base/errors.ts";
import { MAX_PATCH_BYTES, MAX_PATCH_FILES } from "../../src/base/limits.ts";
import { MAX_RESULT_CHARS } from "../../src/mcp/budget.ts";
import { memoryTree, refusalOf, take } from "./memory-tree.ts";

const header = (path) => `--- a/${path}\n+++ b/${path}\n`;
const tree = memoryTree({ "src/f.txt": "a\n# note\nb\n\tc\nx\nx\n", ".env": "KEY=hunter2\n" });

test("every problem comes at once, with what is needed to fix it", async () => {
  const diff = `${header("src/f.txt")}@@\n a\n-b\n+B\n@@\n-  c\n+C\n@@\n-x\n+X\n${header("app/src/f.txt")}@@\n-a\n+A\n`;
  expect((await refusalOf(take(tree, diff))).details.problems).toMatchObject([
    { rule: "missing_file", path: "app/src/f.txt", suggestions: ["src/f.txt"] },
    {
      rule: "context_mismatch",
      hunk: 1,
      first_difference: { line: 2, patch: "b", file: "# note" },
      nearest: ["1|a", "2|# note", "3|b", "4|\tc"],
    },
    { rule: "context_mismatch", hunk: 2, message: expect.stringContaining("line 4, in whitespace only") },
    { rule: "ambiguous", hunk: 3, candidates: [5, 6] },
  ]);
});

test("a protected file is never quoted, and a right guess gets the same answer as a wrong one", async () => {
  const guess = async (old_text) =>
    toErrorBody(await refusalOf(take(tree, [{ path: ".env", old_text, new_text: "" }])));
  expect(await guess("KEY=wrong")).toEqual(await guess("KEY=hunter2"));
  const error = await refusalOf(take(tree, `${header(".env")}@@\n-KEY=\n+KEY=1\n`));
  expect(error.details.problems).toEqual([
    { rule: "protected_path", path: ".env", message: "The path is protected." },
  ]);
});

test("an error stays within a result, and counts what it leaves out", async () => {
  const wide = memoryTree({ f: `${'"\x01'.repeat(500)}\n`.repeat(50) });
  const error = await refusalOf(take(wide, header("f") + "@@\n-stale\n+new\n".repeat(3000)));
  expect(JSON.stringify(toErrorBody(error)).length).toBeLessThan(MAX_RESULT_CHARS * 0.75);
  expect(error.details.problems.length + error.details.problems_omitted.context_mismatch).toBe(3000);
});

test("repairs are grouped by kind, and a clean diff has none", async () => {
  const numbers = Array.from({ length: 500 }, (_, n) => n);
  const long = memoryTree({ f: numbers.map((n) => `${n}\n`).join("") });
  const start = `diff --git a/f b/f\n${header("f")}`;
  const { repairs } = await take(long, start + numbers.map((n) => `@@\n-${n}\n+x\n`).join(""));
  expect(repairs).toMatchObject([{ kind: "located", count: 500, where: { length: 3 } }]);
  expect((await take(long, `${start}@@ -1 +1 @@\n-0\n+x\n`)).repairs).toEqual([]);
});

test("git's index line reveals a cut in a hunk's context", async () => {
  const blob = (text) => createHash("sha1").update(`blob ${text.length}\0${text}`).digest("hex").slice(0, 7);
  const index = `index ${blob("a\nb\nc\n")}..${blob("A\nb\nC\n")} 100644\n`;
  const cut = `diff --git a/f b/f\n${index}${header("f")}@@ -1,3 +1,3 @@\n-a\n+A\n b\n`;
  expect((await refusalOf(take(memoryTree({ f: "a\nb\nc\n" }), cut))).details.problems).toMatchObject([
    { rule: "truncated" },
  ]);
});

test.each<any>([
  ["UTF-16", Buffer.from(`\uFEFF${header("f")}`, "utf16le")],
  ["UTF-16", Buffer.from(header("f"), "utf16le").swap16()],
  ["surrogate", `${header("src/f.txt")}@@\n-a\n+\uD83D\n`],
  ["not unified", "*** f\n--- f\n***************\n*** 1 ****\n! a\n"],
  ["colour", `\x1B[1mdiff --git a/f b/f\x1B[m\n\x1B[1m--- a/f\x1B[m\n`],
  ["8 MiB", Buffer.alloc(MAX_PATCH_BYTES + 1, "+")],
  ["5000", Array.from({ length: MAX_PATCH_FILES + 1 }, (_, n) => ({ path: `${n}`, content: "" }))],
])("the message names the cause: %s", async (cause, patch) => {
  expect((await refusalOf(take(tree, patch))).message).toContain(cause);
});

test.each(["...", " // ... existing code ...", "…"])("the elision %j is named as one", async (line) => {
  const error = await refusalOf(take(tree, `${header("src/f.txt")}@@\n-a\n+A\n${line}\n-b\n+B\n`));
  expect(error.message).toContain("skips lines");
});

test("too many passes over a large file are refused", async () => {
  const large = memoryTree({ f: "x\n".repeat(2 ** 19) });
  const edits = Array.from({ length: 5000 }, () => ({ path: "f", old_text: "x", new_text: "y" }));
  expect((await refusalOf(take(large, edits))).details).toMatchObject({ limit: "edits_per_file", max: 4096 });
  const sections = Array.from({ length: 100 }, (_, n) => `${header("f")}@@\n-x\n+${n}\n`).join("");
  expect((await refusalOf(take(large, sections))).details.limit).toBe("sections_per_file");
});
