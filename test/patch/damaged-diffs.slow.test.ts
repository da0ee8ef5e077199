import { expect, test } from "vitest";
import { openObjects } from "../../src/base/git/objects.ts";
import { contentProblems } from "../../src/patch/policy.ts";
import { damage, DAMAGES, seededRandom } from "../support/damage.ts";
import { createRepo } from "../support/repo.ts";
import { refusalOf, take } from "./memory-tree.ts";

const SEED = Number(process.env.SEED ?? 1);
const PAIRS = 120;

// Repeated lines, and lines that look like a patch's own syntax.
const AWKWARD = [
  "",
  "",
  "}",
  "x",
  "x",
  "-- note",
  "++ up",
  "- item",
  "- ",
  " * margin",
  "```",
  "@@ -1 +1 @@",
  "\\ odd",
  "diff --git a/x b/x",
  "*** End Patch",
  "caf\xE9",
  "tab\t ",
  "\xC3\xA0",
];
const NAMES = ["f.txt", "a/f.txt", "b/g.txt", "my notes.md", "x b/y.txt", "測.txt", "src/deep/h.ts"];

function randomPair(random) {
  const line = () => (random(3) ? `line ${random(10_000)}` : AWKWARD[random(AWKWARD.length)]);
  const style = () => ({
    eol: ["\n", "\n", "\n", "\r\n", "mixed"][random(5)],
    bom: !random(6),
    bare: !random(5),
  });
  const print = (lines, { eol, bom, bare }) => {
    const text = lines
      .map((text) => text + (eol === "mixed" ? ["\n", "\r\n"][text.length % 2] : eol))
      .join("");
    return Buffer.from(
      (bom && text ? "\xEF\xBB\xBF" : "") + (bare ? text.replace(/\r?\n$/, "") : text),
      "latin1",
    );
  };
  const old = Array.from({ length: random(40) }, line);
  const edited = [...old];
  for (let edits = 1 + random(3); edits > 0; edits--) {
    edited.splice(random(edited.length + 1), random(3), ...Array.from({ length: random(4) }, line));
  }
  const oldStyle = style();
  return {
    before: random(6) ? print(old, oldStyle) : undefined,
    after: print(edited, random(6) ? oldStyle : style()),
  };
}

test(
  "a true diff lands exactly, and a damaged one lands exactly or is refused",
  { timeout: 120_000 },
  async () => {
    const random = seededRandom(SEED);
    const examples = Array.from({ length: PAIRS }, () =>
      NAMES.filter(() => !random(3))
        .map((path) => ({ path, ...randomPair(random) }))
        .filter(
          ({ path, before, after }) =>
            !before?.equals(after) && contentProblems(path, before, after).length === 0,
        )
        .sort((a, b) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path))),
    ).filter((files) => files.length > 0);
    // Every example is a folder of one repository, and that folder's tree serves as its root.
    const side = (key) =>
      Object.fromEntries(
        examples.flatMap((files, index) => [
          [`${index}/keep`, "keep\n"],
          ...files.filter((file) => file[key]).map((file) => [`${index}/${file.path}`, file[key]]),
        ]),
      );
    const repo = createRepo(side("before"));
    repo.commit(side("after"));
    const trees = repo.git("rev-parse", ...examples.map((_, index) => `HEAD^:${index}`)).split("\n");
    using objects = openObjects({ cwd: repo.root });

    let [tried, landed] = [0, 0];
    for (const [index, files] of examples.entries()) {
      const tree = objects.tree(trees[index]);
      const diffWith = (context) => repo.raw("diff", `-U${context}`, `HEAD^:${index}`, `HEAD:${index}`);
      const wanted = files.map(({ path, after }) => [path, after.toString("latin1")]);
      // The lines that look like a patch are meant.
      const outcome = async (patch) =>
        (await take(tree, patch, {}, { verbatim: true })).files.map(({ path, content }) => [
          path,
          content.toString("latin1"),
        ]);
      const diff = diffWith(3);
      for (const clean of [diff, diffWith(0)])
        expect(await outcome(clean), JSON.stringify(clean.toString("latin1"))).toEqual(wanted);

      // A cut just after any added or removed line, but for a hunk's last, must be noticed.
      const cuts = [...diff.toString("latin1").matchAll(/\n[-+]line \d+\r?\n(?=[ +-])/g)];
      for (const { index: at, 0: line } of cuts) {
        const error = await refusalOf(take(tree, diff.subarray(0, at + line.length - random(3))));
        expect(error.details.problems[0].rule).toBe("truncated");
      }

      const contents = files.map(({ before = Buffer.alloc(0), after }) => ({ before, after }));
      const combinations = Array.from({ length: 20 }, () => DAMAGES.filter(() => !random(5)));
      for (const names of [...DAMAGES.map((name) => [name]), ...combinations]) {
        const damaged = damage(diff, contents, names, random);
        const result = await outcome(damaged).catch((error) => {
          expect(error.code, error.stack).toMatch(/^PATCH_/);
        });
        tried++;
        if (!result) continue;
        landed++;
        expect(result, `${names.join(", ")}\n${JSON.stringify(damaged.toString("latin1"))}`).toEqual(wanted);
      }
    }
    expect(landed / tried).toBeGreaterThan(0.95);
  },
);
