import { posix } from "node:path";
import { parentFolders } from "../base/paths.ts";
import type { TreeView } from "../base/tree.ts";
import { unsafePathReason } from "./path-rules.ts";
import type { Problem } from "./problems.ts";

/** A folder that a patch's relative paths may start from. */
export interface Origin {
  /** The path from the repository's root. */
  resolve(name: string): string;
  /** Undefined for the root. */
  label?: string;
}

/** A path that the patch writes, and whether it adds that file. */
export interface Named {
  path: string;
  creates: boolean;
}

const ROOT: Origin = { resolve: (name) => name };

/**
 * The origins under which most of the names are the tree's. Besides the root, they are the folder that the patch
 * was given in, and the file system's root, for an absolute path that lost its first slash to `a/` or `b/`.
 */
export async function likeliestOrigins(
  names: readonly Named[],
  tree: TreeView,
  { root, folder }: { root?: string; folder?: string },
): Promise<Origin[]> {
  const origins = [ROOT];
  if (folder && !unsafePathReason(folder))
    origins.push({
      resolve: (name) => (name.startsWith("/") ? name : posix.join(folder, name)),
      label: folder,
    });
  const top = `${root?.slice(1)}/`;
  // In a repository at `/app`, a new `app/page.tsx` is an ordinary relative path, not `/app/page.tsx` without its
  // slash.
  const isTelling = ({ path, creates }: Named): boolean =>
    path.startsWith(top) && (!creates || top.split("/").length > 2);
  if (root?.startsWith("/") && names.some(isTelling))
    origins.push({ resolve: (name) => (name.startsWith(top) ? name.slice(top.length) : name), label: "/" });
  if (origins.length === 1) return origins;

  const scores = await Promise.all(origins.map((origin) => countKnown(names, origin, tree)));
  return origins.filter((_, index) => scores[index] === Math.max(...scores));
}

/**
 * Scores how well an origin fits. A file to edit scores 1 if it exists. A new file scores more the fewer new folders it
 * needs.
 */
async function countKnown(names: readonly Named[], origin: Origin, tree: TreeView): Promise<number> {
  const scores = await Promise.all(
    names.map(async ({ path, creates }) => {
      const resolved = origin.resolve(path);
      if (unsafePathReason(resolved)) return 0;
      if (!creates) return (await tree.entry(resolved)) ? 1 : 0;
      const folders = await Promise.all(parentFolders(resolved).map((parent) => tree.entry(parent)));
      return 1 / (2 + folders.filter((entry) => !entry).length);
    }),
  );
  return scores.reduce((sum, score) => sum + score, 0);
}

export function unclearOrigin(names: readonly Named[], origins: readonly Origin[]): Problem {
  const meanings = (name: string): Set<string> =>
    new Set(origins.map((origin) => `"${origin.resolve(name)}"`));
  const path = names.find((name) => meanings(name.path).size > 1)?.path ?? "";
  const message = `The path may mean ${[...meanings(path)].join(" or ")}.`;
  return { rule: "ambiguous_path", path, message };
}
