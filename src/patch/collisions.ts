import { MODE, type TreeView } from "../base/tree.ts";
import { foldName } from "./path-rules.ts";
import type { Problem } from "./problems.ts";

/** Each step down to a path: `a/b` gives `a` in the root, then `b` in `a`. */
function stepsTo(path: string): { folder: string; name: string; path: string }[] {
  let parent = "";
  return path.split("/").map((name) => {
    const folder = parent;
    parent = folder === "" ? name : `${folder}/${name}`;
    return { folder, name, path: parent };
  });
}

/** New files, and the folders they bring, whose names clash with the tree's or with one another. */
export async function collisions(added: readonly string[], tree: TreeView): Promise<Problem[]> {
  const folders = new Set(added.flatMap((path) => stepsTo(path).map(({ folder }) => folder)));
  const listings = new Map(
    await Promise.all(
      [...folders].map(async (folder) => {
        const names = new Set(await tree.names(folder));
        const spellings = new Map([...names].map((name) => [foldName(name), name]));
        return [folder, { names, spellings }] as const;
      }),
    ),
  );

  function collision(path: string): Problem[] {
    for (const { folder, name } of stepsTo(path)) {
      const listing = listings.get(folder);
      if (!listing || listing.names.has(name)) continue;
      const spelling = listing.spellings.get(foldName(name)) ?? name;
      listing.spellings.set(foldName(name), spelling);
      if (spelling === name) continue;
      const message = `"${name}" and "${spelling}" are one name on macOS or Windows.`;
      return [{ rule: "case_collision", path, message }];
    }
    if (!folders.has(path)) return [];
    return [
      { rule: "target_exists", path, message: "The patch adds both a file and a folder of this name." },
    ];
  }
  return added.flatMap(collision);
}

/** What stands in the way of a regular file at this path: a link, a submodule, a folder, or a file as its parent. */
export async function obstacle(path: string, tree: TreeView): Promise<Problem | undefined> {
  for (const step of stepsTo(path)) {
    const mode = (await tree.entry(step.path))?.mode;
    if (mode === undefined) return undefined;
    const subject = `"${step.path}"`;
    if (mode === MODE.symlink) return { rule: "symlink", path, message: `${subject} is a symbolic link.` };
    if (mode === MODE.submodule) return { rule: "submodule", path, message: `${subject} is a submodule.` };
    const isFolder = mode === MODE.folder;
    if (isFolder === (step.path === path)) {
      return { rule: "target_exists", path, message: `${subject} is a ${isFolder ? "folder" : "file"}.` };
    }
  }
  return undefined;
}
