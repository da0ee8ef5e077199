import { posix } from "node:path";
import { gitFields } from "../../base/git/run.ts";
import { parentFolders } from "../../base/paths.ts";
import { allCheckouts, type Checkout } from "./checkout.ts";
import { fromRaw } from "./staging.ts";
import { pathOf } from "./withhold.ts";

/** The commit's protected files. */
export function withheldPaths(top: Checkout): string[] {
  return allCheckouts(top).flatMap(({ path, record }) =>
    record.withheld.entries.map((line) => posix.join(path, fromRaw(pathOf(line)))),
  );
}

/** The outermost files and folders of the commit that a sparse checkout or the settings for submodules leave out. */
export async function uncheckedPaths(top: Checkout): Promise<string[]> {
  const lists = allCheckouts(top).map(async (checkout) => {
    const { path, record, submodules, source } = checkout;
    const sparse = source.isSparse ? await outsideSparsePatterns(checkout) : [];
    const empty = Object.keys(record.gitlinks)
      .filter((name) => !submodules.some((each) => each.path === posix.join(path, name)))
      .filter((name) => !sparse.some((outer) => `${name}/`.startsWith(outer)))
      .map((name) => `${name}/`);
    return [...sparse, ...empty].map((name) => posix.join(path, name));
  });
  return (await Promise.all(lists)).flat();
}

async function outsideSparsePatterns({ git }: Checkout): Promise<string[]> {
  const lines = await gitFields(git, ["ls-files", "-z", "-t"]);
  const filled = new Set(lines.flatMap((line) => (line[0] === "S" ? [] : parentFolders(line.slice(2)))));
  const outermost = lines
    .filter((line) => line[0] === "S")
    .map((line) => {
      const folder = parentFolders(line.slice(2)).find((each) => !filled.has(each));
      return folder === undefined ? line.slice(2) : `${folder}/`;
    });
  return [...new Set(outermost)];
}
