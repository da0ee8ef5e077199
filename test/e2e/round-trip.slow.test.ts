import fc from "fast-check";
import { expect, test } from "vitest";
import { openGate } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

const line = fc.constantFrom(
  "a",
  "b",
  "",
  " ",
  "-- x",
  "++ y",
  "@@ -1 +1 @@",
  "diff --git a/x b/x",
  "é測",
  "\\ z",
  "```",
  "c\r",
);
const text = fc
  .tuple(fc.array(line, { maxLength: 14 }), fc.boolean())
  .map(([lines, ended]) => lines.join("\n") + (ended ? "\n" : ""));
const path = fc.constantFrom(
  "f",
  "a/f",
  "b/a/g.txt",
  "my file",
  "測/é.md",
  "[id].ts",
  'q"uote',
  "-dash",
  "x b/y",
);
const files = fc.dictionary(path, text, { minKeys: 1, maxKeys: 5 });

test("git's diff between two random trees lands as the second tree", async () => {
  const repo = createRepo();
  const gate = await openGate(repo);
  const start = repo.head();
  const property = fc.asyncProperty(
    files,
    files,
    fc.constantFrom(0, 1, 3),
    async (before, after, context) => {
      repo.git("reset", "--hard", start);
      const base = repo.commit(before);
      const wanted = repo.commit(after);
      const diff = repo.raw("diff", "--no-renames", `-U${context}`, base, wanted).toString();
      fc.pre(diff !== "");
      repo.git("reset", "--hard", base);

      const id = await gate.submit({ diff, verbatim: true });
      await gate.apply(id);
      await gate.commit(id);

      expect(repo.git("rev-parse", "HEAD^{tree}")).toBe(repo.git("rev-parse", `${wanted}^{tree}`));
      expect(repo.git("status", "--porcelain")).toBe("");
    },
  );
  await fc.assert(property, { seed: 20261225, numRuns: 25 });
});
