import { expect, test } from "vitest";
import { ROOT } from "../support/damage.ts";
import { memoryTree, refusalOf, take, textsOf } from "./memory-tree.ts";

const HUNK = "@@ -1 +1 @@\n-18\n+20\n";
const diff = (before, after = before) => `--- ${before}\n+++ ${after}\n${HUNK}`;
const edit = (path) => diff(`a/${path}`, `b/${path}`);
const add = (path) => `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+20\n`;
const envelope = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
const tree = memoryTree({ v: "18\n", "a/v": "18\n", ".env": "18\n" });

test.each<any>(
  [
    diff(`${ROOT}/a/v`),
    diff(`a/${ROOT}/a/v`, `b/${ROOT}/a/v`),
    diff(`${ROOT}/a/v.orig`, `${ROOT}/a/v`),
    diff(`${ROOT}/a/v`, "b/a/v"),
    `diff --git a${ROOT}/a/v b${ROOT}/a/v\n${diff(`a${ROOT}/a/v`, `b${ROOT}/a/v`)}`,
    `diff --git a/a/v b/a/v\n${diff(`${ROOT}/a/v`)}`,
    envelope(`*** Update File: ${ROOT}/a/v\n${HUNK}`),
    `${ROOT}/a/v\n<<<<<<< SEARCH\n18\n=======\n20\n>>>>>>> REPLACE\n`,
    [[{ path: `${ROOT}/./a/v`, content: "20\n" }]],
  ].map((patch) => (Array.isArray(patch) ? patch : [patch])),
)("an absolute path inside the repository lands: %j", async (patch) => {
  expect(await textsOf(take(tree, patch))).toEqual({ "a/v": "20\n" });
});

test.each([
  [`${ROOT}2/v`, "unsafe_path"],
  [`${ROOT}/../app/v`, "unsafe_path"],
  [`${ROOT}//v`, "unsafe_path"],
  [`${ROOT}/`, "unsafe_path"],
  [`${ROOT}/.git/config`, "unsafe_path"],
  [`${ROOT}/.env`, "protected_path"],
])("%s is refused", async (path, rule) => {
  for (const patch of [diff(path), [{ path, content: "x" }]])
    expect((await refusalOf(take(tree, patch))).details.problems).toMatchObject([{ rule }]);
});

test("a Windows path may have either slash and any case", async () => {
  const patch = envelope(`*** Update File: c:/Work\\app\\a\\v\n${HUNK}`);
  expect(await textsOf(take(tree, patch, {}, { root: "C:\\work\\app" }))).toEqual({ "a/v": "20\n" });
});

test("in a repository at /app, a new app/page.tsx stays in its folder", async () => {
  expect(await textsOf(take(tree, add("app/page.tsx"), {}, { root: "/app" }))).toEqual({
    "app/page.tsx": "20\n",
  });
  expect(await textsOf(take(tree, edit("app/v"), {}, { root: "/app" }))).toEqual({ v: "20\n" });
});

const monorepo = memoryTree({
  ".nvmrc": "18\n",
  "pkg/web/.nvmrc": "18\n",
  version: "16\n",
  "pkg/web/version": "18\n",
  "pkg/web/src/only": "18\n",
  "pkg/web/own": "18\n",
  "pkg/api/v": "18\n",
  "docs/top": "18\n",
});
const inWeb = (patch, rules = {}) => take(monorepo, patch, rules, { folder: "pkg/web" });

test.each([
  [edit("src/only"), ["pkg/web/src/only"]],
  [edit("docs/top"), ["docs/top"]],
  [edit("version"), ["pkg/web/version"]],
  [edit("pkg/web/.nvmrc"), ["pkg/web/.nvmrc"]],
  [edit("../api/v"), ["pkg/api/v"]],
  [edit(".nvmrc") + edit("src/only"), ["pkg/web/.nvmrc", "pkg/web/src/only"]],
  [add("src/new"), ["pkg/web/src/new"]],
  [envelope("*** Delete File: own\n*** Add File: own\n+z\n"), ["pkg/web/own"]],
  [add("pkg/web/lib/new"), ["pkg/web/lib/new"]],
  [diff(`${ROOT}/.nvmrc`), [".nvmrc"]],
])("from a subfolder, the one reading that fits is taken: %j", async (patch, paths) => {
  expect(Object.keys(await textsOf(inWeb(patch)))).toEqual(paths);
});

test.each([
  [edit(".nvmrc"), ".nvmrc"],
  [add("new"), "new"],
  [envelope("*** Delete File: .nvmrc\n"), ".nvmrc"],
])("where both readings fit, both are named: %j", async (patch, name) => {
  const error = await refusalOf(inWeb(patch));
  expect(error.message).toContain(`"${name}" or "pkg/web/${name}"`);
  expect(error.next).toEqual([]);
});

test("a refusal from a subfolder names paths from the root", async () => {
  const paths = async (patch) => (await refusalOf(inWeb(patch))).details.problems.map(({ path }) => path);
  expect(await paths(edit("src/only").replace("-18", "-17"))).toEqual(["pkg/web/src/only"]);
  expect(await paths(edit(".nvmrc").replace("-18", "-17"))).toEqual([".nvmrc", "pkg/web/.nvmrc"]);
  expect(await paths(envelope("*** Delete File: src/only\n"))).toEqual(["pkg/web/src/only"]);
  expect((await refusalOf(inWeb(add("../../../out")))).details.problems[0].rule).toBe("unsafe_path");
});

test("only a deletable file can be deleted", async () => {
  const options = { deletable: (path) => path === "v" };
  const remove = (path) => take(tree, `--- a/${path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-18\n`, {}, options);
  expect(await remove("v")).toMatchObject({ files: [], removed: ["v"] });
  expect((await refusalOf(remove("a/v"))).details.problems).toMatchObject([{ rule: "delete" }]);
});
