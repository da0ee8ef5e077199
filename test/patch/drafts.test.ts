import { expect, test } from "vitest";
import { memoryTree, refusalOf, take } from "./memory-tree.ts";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";
const tree = memoryTree({ g: TEXT, h: TEXT });
const diff = (path, word, to = word.toUpperCase()) =>
  `\`\`\`diff\n--- a/${path}\n+++ b/${path}\n@@\n-${word}\n+${to}\n\`\`\`\n`;
const block = (word, to = word.toUpperCase()) =>
  `g\n<<<<<<< SEARCH\n${word}\n=======\n${to}\n>>>>>>> REPLACE\n`;

test.each([
  [[diff("g", "two"), "Wait, that is wrong.", diff("g", "six")]],
  [[diff("g", "two"), "Actually, the other file needs it:", diff("h", "two")]],
  [[block("two"), "Oops! Let me redo that.", block("six")]],
  [[diff("g", "two"), diff("h", "six"), "So the final patch is:", diff("h", "six")]],
  [[diff("g", "two"), "不对，应该是：", diff("g", "six")]],
  [[diff("g", "two"), "Wait, that’s wrong. I need to read more first."]],
  [[diff("g", "two"), "Please disregard the above."]],
])("a draft that the prose takes back is refused, unless it is verbatim: %j", async (parts) => {
  const { details } = await refusalOf(take(tree, parts.join("\n")));
  expect(details.problems).toMatchObject([{ rule: "draft", path: "g" }]);
  expect((await take(tree, parts.join("\n"), {}, { verbatim: true })).warnings).toEqual([
    { rule: "draft", path: "g", line: 2, message: expect.stringContaining("take back") },
  ]);
});

test("other prose between two diffs for one file gets a warning", async () => {
  const { warnings } = await take(tree, [diff("g", "two"), "Further down:", diff("g", "six")].join("\n"));
  expect(warnings).toMatchObject([{ rule: "draft", message: expect.stringContaining("several diffs") }]);
});

test.each([
  [[diff("g", "two"), "So the final patch is:", diff("g", "two")]],
  [[diff("g", "two"), "And we wait for the other file:", diff("h", "six")]],
  [[diff("g", "two"), diff("g", "six")]],
  [[diff("g", "two"), "Wait, we also need this:", diff("h", "six")]],
  [[diff("g", "two"), "That was my mistake, and this corrected version has it right."]],
  [["Wait, I see it now.", diff("g", "two"), "Actually, that is all."]],
  [
    [
      diff("g", "two"),
      "Wait, that is wrong.",
      "*** Begin Patch\n*** Delete File: g\n*** Add File: g\n+new\n*** End Patch\n",
    ],
  ],
  [[block("two"), "Next comes the sixth line.", block("six")]],
])("these get none: %j", async (parts) => {
  expect((await take(tree, parts.join("\n"))).warnings).toEqual([]);
});

test("parts that change the same lines are called a revision, and hunks of one part are to be merged", async () => {
  for (const parts of [
    [diff("g", "two"), diff("g", "two", "2")],
    [block("two"), block("two", "2")],
  ]) {
    const { message, hint } = await refusalOf(take(tree, parts.join("Wait, that is wrong.\n")));
    expect(message).toContain("looks like a revision");
    expect(message + hint).not.toMatch(/merge/i);
  }
  expect((await refusalOf(take(tree, diff("g", "two", "2\n@@\n-two\n+II")))).message).toContain("Merge");
});
