import fc from "fast-check";
import { expect, test } from "vitest";
import { contextLines, gapsOf, splitGap, splitFileLines } from "../../../src/web/browser/diff/gaps.ts";
import { parseFile, sideBySide } from "../../../src/web/browser/diff/hunks.ts";
import { piecesOf } from "../../../src/web/browser/diff/pieces.ts";
import { highlightHunk } from "../../../src/web/browser/diff/syntax.ts";
import { splitPatch } from "../../../src/base/diff-sections.ts";
import { createRepo } from "../../support/repo.ts";

const AWKWARD = [
  "diff --git a/x b/x",
  "-- a/x",
  "++ b/x",
  "@@ -1 +1 @@",
  "\\ No newline at end of file",
  "",
  " ",
  "\r",
  "\u2028",
  "/*",
  "*/",
  "`${",
  '"',
  "let a = 1;",
  "let b = 1;",
  "😀",
  "<script>",
];
const line = fc.array(fc.constantFrom(...AWKWARD), { maxLength: 3 }).map((parts) => parts.join(""));
const content = fc.array(line, { maxLength: 12 }).map((lines) => lines.join("\n"));

test("whatever two versions hold, the drawn lines are exactly those two versions", () => {
  const samples = fc
    .sample(fc.tuple(content, content), { seed: 6, numRuns: 400 })
    .filter(([a, b]) => a !== b);
  const name = (index) => `f${1000 + index}.${["ts", "html", "md", "txt"][index % 4]}`;
  const version = (side) => Object.fromEntries(samples.map((pair, index) => [name(index), pair[side]]));
  const repo = createRepo(version(0));
  repo.commit(version(1));
  const patches = splitPatch(repo.raw("diff", "-U100", "HEAD~", "HEAD").toString());
  expect(patches).toHaveLength(samples.length);

  for (const [index, patch] of patches.entries()) {
    const { hunks, crlf } = parseFile(patch);
    const syntax = highlightHunk(name(index), hunks[0].lines);
    const draw = (shown) =>
      piecesOf(shown, syntax.get(shown))
        .map(({ text }) => text)
        .join("") + (shown.unterminated ? "" : crlf ? "\r\n" : "\n");
    const sides = [0, 1].map((side) => sideBySide(hunks[0].lines).flatMap((pair) => pair[side] ?? []));
    expect(sides.map((lines) => lines.map(draw).join(""))).toEqual(samples[index]);
    expect(sides[1].map(({ after }) => after)).toEqual(sides[1].map((_, row) => row + 1));
  }
});

test("the hunks and the gaps between them, revealed in any order, are both whole versions", () => {
  const edit = fc.constantFrom(...Array(12).fill("same"), "add", "del");
  const span = fc
    .tuple(fc.integer({ min: -3, max: 60 }), fc.nat(20))
    .map(([from, size]) => ({ from, to: from + size }));
  const samples = fc
    .sample(fc.tuple(fc.array(edit, { maxLength: 60, size: "max" }), fc.array(span)), {
      seed: 7,
      numRuns: 150,
    })
    .filter(([edits]) => edits.some((kind) => kind !== "same"));
  const text = (edits, absent) => edits.flatMap((kind, row) => (kind === absent ? [] : `${row}\n`)).join("");
  const version = (absent) =>
    Object.fromEntries(samples.map(([edits], index) => [`f${1000 + index}`, text(edits, absent)]));
  const repo = createRepo(version("add"));
  repo.commit(version("del"));

  for (const [index, patch] of splitPatch(repo.raw("diff", "HEAD~", "HEAD").toString()).entries()) {
    const [edits, revealed] = samples[index];
    const { hunks } = parseFile(patch);
    const texts = splitFileLines(text(edits, "del"), false);
    const lines = gapsOf(hunks, texts.length).flatMap((gap, at) => [
      ...splitGap(gap, revealed).flatMap((part) => contextLines(texts, { ...gap, ...part })),
      ...(hunks[at]?.lines ?? []),
    ]);
    for (const [side, absent] of [
      ["before", "add"],
      ["after", "del"],
    ]) {
      const numbered = lines.filter((row) => row[side]).map((row) => [row[side], row.text]);
      expect(numbered).toEqual(splitFileLines(text(edits, absent), false).map((row, at) => [at + 1, row]));
    }
  }
});

test("a change of line endings alone is visible", () => {
  const { hunks, crlf } = parseFile("diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-same\n+same\r\n");
  expect(crlf).toBe(false);
  expect(piecesOf(hunks[0].lines[1]).filter(({ changed }) => changed)).toMatchObject([{ text: "\r" }]);
});

test("a path that changed its type is one section", () => {
  const repo = createRepo({ a: { symlink: "b" }, b: "1\n" });
  repo.git("rm", "--quiet", "a");
  repo.commit({ a: "file\n", b: "2\n" });
  const sections = splitPatch(repo.git("diff", "HEAD~", "HEAD"));
  expect(sections.map((section) => section.split("\n", 1)[0])).toEqual([
    "diff --git a/a b/a",
    "diff --git a/b b/b",
  ]);
});
