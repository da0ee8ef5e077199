import { posix } from "node:path";
import { MODE, type TreeView } from "../../base/tree.ts";
import { touchesTests, type ChangedFile, type TreeChange } from "./change.ts";
import { isNamedAsTest, roleOf } from "./roles.ts";

/** Mocha, AVA and tape run the scripts of these folders whatever their names, so only its text tells one from a helper. */
const IN_TEST_FOLDER =
  /^(?!.*(?:fixture|support|helper|mock|snapshot))(?:.*\/)?(?:tests?|specs?|__tests__)\/.*\.[cm]?[jt]sx?$/;

function readsAsTest(text: string): boolean {
  return /^(?:describe|suite|it|test)(?:\.\w+)?\(/m.test(text) && !/^export\b|\bexports\b/m.test(text);
}

function isTest({ path, old, now }: ChangedFile): boolean {
  const isPlainlyNamed = IN_TEST_FOLDER.test(path) && [old, now].every((text) => !text || readsAsTest(text));
  return isPlainlyNamed || roleOf(testOfSnapshot(path) ?? path) === "test";
}

/**
 * The test files that a change to the tests cannot affect. There are none if it touches a helper, a fixture or the
 * runner's settings, which any test may depend on.
 */
export async function unaffectedTests(
  { files }: TreeChange,
  tree: TreeView,
  paths: readonly string[],
): Promise<string[]> {
  const touched = files.filter(touchesTests);
  if (touched.length === 0 || !touched.every(isTest)) return [];
  const affected = touched.map(({ path }) => testOfSnapshot(path) ?? path);
  const texts = touched.flatMap(({ old, now }) => [old, now]).join("\n");
  const packages = new Set(affected.map((path) => posix.dirname(path)));
  const apart = paths.filter((path) => {
    if (!(isNamedAsTest(path) || IN_TEST_FOLDER.test(path)) || affected.includes(path)) return false;
    // The test files of a Go package are compiled together, and elsewhere one may import another.
    if (path.endsWith(".go")) return !packages.has(posix.dirname(path));
    return !texts.includes(posix.parse(path).name);
  });
  async function holdsTests(path: string): Promise<boolean> {
    if (isNamedAsTest(path)) return true;
    const entry = await tree.entry(path);
    return entry?.mode === MODE.file && readsAsTest((await tree.content(entry.oid)).toString());
  }
  const answers = await Promise.all(apart.map(holdsTests));
  return apart.filter((_, at) => answers[at]);
}

function testOfSnapshot(path: string): string | undefined {
  const [, folder, name] = /^(.*?)(?:__snapshots__\/)?([^/]+)\.snap(?:shot)?$/.exec(path) ?? [];
  return name === undefined ? undefined : `${folder}${name}`;
}
