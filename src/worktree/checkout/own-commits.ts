import { linkSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../base/errors.ts";
import { STORE_COMMITTER } from "../../base/git/own-objects.ts";
import { diffCommit } from "../../base/git/diff-commit.ts";
import { readerOf } from "./git-dir.ts";
import { visible, type Packer } from "./packs.ts";

const MAX_OWN_COMMITS = 256;
/** Beyond this many, one pack is made sooner than the links. */
const MAX_LINKS = 32;

/**
 * Follows the private store's own commits from `commit` down. Gives them with all that they add and programs may see,
 * and the owner's commit below them.
 */
export async function splitAtBase(
  packer: Packer,
  commit: string,
  head: string | null,
): Promise<{ added: string[]; base: string | null }> {
  const options = ["-r", "-t", "--diff-filter=d", "--format=%H %T%x00%P%x00%cn <%ce>"];
  const added: string[][] = [];
  let base: string | null = commit;
  while (base !== null && base !== head && added.length < MAX_OWN_COMMITS) {
    const listing: string = (await diffCommit(readerOf(packer.git), { options, commit: base })).toString();
    const [tree = "", parents = "", committer] = listing.split("\0", 3);
    if (committer !== STORE_COMMITTER) break;
    const changes = listing.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g);
    added.push([base, tree, ...visible(packer, changes)]);
    base = parents.split(" ")[0] || null;
  }
  return { added: [...new Set(added.flat())], base };
}

/** Makes those of the objects that are loose in `from` the only loose ones in `to`, and gives the others. */
export function linkLoose(from: string, to: string, ids: readonly string[]): string[] {
  for (const name of readdirSync(to)) if (name !== "pack") rmSync(join(to, name), { recursive: true });
  const link = (id: string): boolean => {
    const [folder, name] = [id.slice(0, 2), id.slice(2)];
    try {
      mkdirSync(join(to, folder), { recursive: true });
      linkSync(join(from, folder, name), join(to, folder, name));
      return true;
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
      return false;
    }
  };
  return ids.length > MAX_LINKS ? [...ids] : ids.filter((id) => !link(id));
}
