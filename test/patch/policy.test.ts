import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { diffTrees } from "../../src/base/git/diff.ts";
import { openObjects } from "../../src/base/git/objects.ts";
import { pathRules } from "../../src/patch/path-rules.ts";
import { enforcePolicy } from "../../src/patch/policy.ts";
import { createRepo } from "../support/repo.ts";
import { refusalOf } from "./memory-tree.ts";

async function judge(repo, rules = {}) {
  const target = { cwd: repo.root };
  const base = repo.head();
  using objects = openObjects(target);
  const { changes } = await diffTrees(target, base, repo.git("write-tree"));
  await enforcePolicy(changes, objects.tree(base), pathRules(rules));
}

test("edits and ordinary new files pass, and an unchanged tree does not", async () => {
  const repo = createRepo({ "run.sh": { text: "a\n", executable: true } });
  expect((await refusalOf(judge(repo))).details.problems).toMatchObject([{ rule: "no_change" }]);
  repo.write({ "run.sh": "b\n", "new/copy.txt": "a\n", empty: "" });
  repo.git("add", "--all");
  await expect(judge(repo)).resolves.toBeUndefined();
});

test("a tree that an agent made is judged by every rule at once", async () => {
  const repo = createRepo({
    gone: "1\n",
    moved: "2\n",
    mode: "3\n",
    link: "4\n",
    blob: "\0",
    "src/k": "5\n",
  });
  for (const path of ["gone", "moved", "link"]) rmSync(repo.path(path));
  repo.write({
    there: "2\n",
    link: { symlink: "mode" },
    blob: "text\n",
    "new.bin": "\0\0",
    ".env": "x",
    "new.sh": { text: "x", executable: true },
    "SRC/n": "x",
    "docs/n": "x",
    twin: "x",
    TWIN: "x",
  });
  repo.git("add", "--all");
  repo.git("update-index", "--chmod=+x", "mode");
  repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},sub`);

  const error = await refusalOf(judge(repo, { allowedPaths: [["/*", "!/docs/"]] }));
  expect(error.code).toBe("PATCH_REJECTED");
  expect(error.details.problems.map(({ rule, path }) => `${rule} ${path}`)).toEqual([
    "delete gone",
    "rename moved",
    "binary blob",
    "binary new.bin",
    "mode_change mode",
    "executable new.sh",
    "symlink link",
    "submodule sub",
    "protected_path .env",
    "case_collision SRC/n",
    "case_collision twin",
    "out_of_scope docs/n",
  ]);
});
