import { posix } from "node:path";
import { touchesTests, type TreeChange } from "./change.ts";
import { isNamedAsTest, roleOf } from "./roles.ts";

/**
 * The test files that a change to the tests cannot affect. There are none if it touches a helper, a fixture or the
 * runner's settings, which any test may depend on.
 */
export function unaffectedTests({ files }: TreeChange, paths: readonly string[]): string[] {
  const touched = files.filter(touchesTests);
  const affected = touched.map(({ path }) => testOfSnapshot(path) ?? path);
  if (affected.length === 0 || affected.some((path) => roleOf(path) !== "test")) return [];
  const texts = touched.flatMap(({ old, now }) => [old, now]).join("\n");
  const packages = new Set(affected.map((path) => posix.dirname(path)));
  return paths.filter((path) => {
    if (!isNamedAsTest(path) || affected.includes(path)) return false;
    // The test files of a Go package are compiled together, and elsewhere one may import another.
    if (path.endsWith(".go")) return !packages.has(posix.dirname(path));
    return !texts.includes(posix.parse(path).name);
  });
}

function testOfSnapshot(path: string): string | undefined {
  const [, folder, name] = /^(.*?)(?:__snapshots__\/)?([^/]+)\.snap(?:shot)?$/.exec(path) ?? [];
  return name === undefined ? undefined : `${folder}${name}`;
}
