import { mkdirSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { contains, realPath } from "../../base/paths.ts";
import { gitFields } from "../../base/git/run.ts";
import type { CheckoutPlan } from "./checkout.ts";
import { copyTree, hasPlainParents, inspect } from "../files.ts";
import { globPathspecs, matcher, PATHSPEC_MAGIC } from "../pathspecs.ts";
import { WorktreeUnavailable } from "../unavailable.ts";

/** The entries of `copy` that are no patterns. */
export function plainCopies(globs: readonly string[]): string[] {
  return globs.filter((glob) => !/[*?[{]/.test(glob));
}

/** The git command that lists the files to copy. It needs `PATHSPEC_MAGIC`. */
export function copyListing(globs: readonly string[]): string[] {
  return ["ls-files", "-z", "--others", "--", ...globPathspecs(globs)];
}

interface Copies {
  copied: string[];
  withheld: string[];
}

/** Copies the owner's untracked files in, and gives their paths and those that are withheld. A file of the commit is never replaced. */
export async function copyIn({ store, settings, root, signal, isWithheld }: CheckoutPlan): Promise<Copies> {
  const { repository } = store;
  const globs = settings.copy;
  if (globs.length === 0) return { copied: [], withheld: [] };
  const named = plainCopies(globs);
  const absent = named.find((path) => !inspect(join(repository.root, path)));
  if (absent !== undefined) {
    throw new WorktreeUnavailable(
      `${absent}, which \`worktrees.copy\` names, is not in ${repository.root}. Create it, or take it off the list.`,
    );
  }
  const copied: string[] = [];
  const withheld = new Set<string>();
  // An entry such as `.env` or `*.pem` is the owner's word that runs get that protected file. A folder's name is not.
  const isNamed = matcher(
    globs.filter((glob) => isWithheld(glob) || isWithheld(`${glob}/`)).map((glob) => `/${glob}`),
  );
  const withholds = (path: string): boolean =>
    isWithheld(path) && !isNamed(path) && Boolean(withheld.add(path));
  const listed = await gitFields(repository, copyListing(globs), { env: PATHSPEC_MAGIC, signal });
  // Git lists neither an empty folder nor a file in a submodule.
  for (const entry of [...listed, ...named]) {
    const path = entry.replace(/\/$/, "");
    if (withholds(entry) || !hasPlainParents(root, path) || inspect(join(root, path))) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    await copyTree(join(repository.root, path), join(root, path), {
      relink: (target, from) => relink(repository.root, target, from),
      leavesOut: (from, isFolder) =>
        withholds(relative(repository.root, from).replaceAll(sep, "/") + (isFolder ? "/" : "")),
      signal,
    });
    copied.push(path);
  }
  return { copied, withheld: [...withheld] };
}

/** A link into the user's checkout would test the user's code. It leads to the same place in the worktree instead. */
function relink(userRoot: string, target: string, link: string): string {
  const named = resolve(dirname(link), target);
  if (!isAbsolute(target) && contains(userRoot, named)) return relative(dirname(link), named) || ".";
  const real = realPath(named);
  return contains(userRoot, real) ? relative(dirname(link), real) || "." : named;
}
