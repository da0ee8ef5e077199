import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MODE, type Change } from "../tree.ts";
import { gitFields, gitText, runGit, type GitTarget } from "./run.ts";

// Git does not write an object that it can borrow. But the user's copy may belong to a stash or an amended commit,
// and go at their next `git gc`. So the store keeps a copy of its own of all that each of its commits adds.

export type StoreTarget = GitTarget & { gitDir: string };

export const STORE_COMMITTER = "Patchgate <patchgate@localhost>";

export async function ownCommit(store: StoreTarget, commit: string): Promise<void> {
  await ownObjects(store, await addedObjects(store, `${commit}\n`));
}

/** The same, for a caller that has listed the commit's changes with their folders. */
export function ownChanges(
  store: StoreTarget,
  { commit, tree }: { commit: string; tree: string },
  changes: readonly Change[],
): Promise<void> {
  const added = changes.flatMap(({ after }) => (after && after.mode !== MODE.submodule ? [after.oid] : []));
  return ownObjects(store, [...new Set([commit, tree, ...added])]);
}

/** What git has just written is loose or, if it was much, in the newest pack. */
async function ownObjects(store: StoreTarget, objects: readonly string[]): Promise<void> {
  const isLoose = (oid: string): boolean =>
    existsSync(join(store.gitDir, "objects", oid.slice(0, 2), oid.slice(2)));
  const notLoose = objects.filter((oid) => !isLoose(oid));
  if (notLoose.length === 0) return;
  // A concurrent `git gc` may remove that pack. All are then copied.
  const packed = await inNewestPack(store, notLoose[0]?.length === 64).catch(() => new Set());
  const others = notLoose.filter((oid) => !packed.has(oid));
  if (others.length > 0) await writePack(store, others);
}

async function inNewestPack(store: StoreTarget, isSha256: boolean): Promise<Set<string>> {
  const folder = join(store.gitDir, "objects", "pack");
  const [newest] = readdirSync(folder)
    .filter((name) => /^pack-.*\.idx$/.test(name))
    .map((name) => ({ file: join(folder, name), at: statSync(join(folder, name)).mtimeMs }))
    .sort((a, b) => b.at - a.at);
  if (!newest) return new Set();
  const args = ["show-index", `--object-format=${isSha256 ? "sha256" : "sha1"}`];
  const listing = await gitText(store, args, { input: readFileSync(newest.file) });
  return new Set(listing.match(/\b[0-9a-f]{40,}/g));
}

/** `git gc` drops every object that it could borrow, except those in a pack that is marked to be kept. */
export async function compactObjects(store: StoreTarget): Promise<void> {
  const commits = await runGit(store, [
    "rev-list",
    "--all",
    "--fixed-strings",
    `--committer=${STORE_COMMITTER}`,
  ]);
  const keep = `${await writePack(store, await addedObjects(store, commits.stdout))}.keep`;
  writeFileSync(keep, "");
  try {
    // Git deletes nothing if it cannot walk every proposal. The hour protects a submit that is under way.
    await runGit(store, ["gc", "--quiet", "--prune=1.hour.ago"], {
      config: ["gc.writeCommitGraph=false", "repack.writeBitmaps=false"],
    });
  } finally {
    rmSync(keep, { force: true });
  }
}

/** The commits, and the trees and blobs in which each differs from its parent. */
async function addedObjects(store: StoreTarget, commits: string | Buffer): Promise<string[]> {
  const fields = await gitFields(
    store,
    ["diff-tree", "--stdin", "--always", "--root", "-r", "-t", "-z", "--no-renames", "--format=%H %T"],
    { input: commits },
  );
  const objects = new Set<string>();
  for (let index = 0; index < fields.length; index++) {
    const words = (fields[index] ?? "").trim().split(" ");
    if (words.length === 2) {
      for (const oid of words) objects.add(oid);
      continue;
    }
    // A change is `:<old mode> <new mode> <old id> <new id> <status>`, and then its path.
    const [, mode, , oid = "", status] = words;
    if (status !== "D" && mode !== MODE.submodule) objects.add(oid);
    index++;
  }
  return [...objects];
}

/** Gives the pack's path, without an extension. */
async function writePack(store: StoreTarget, objects: readonly string[]): Promise<string> {
  const prefix = join(store.gitDir, "objects", "pack", "pack");
  const input = objects.map((oid) => `${oid}\n`).join("");
  const args = ["pack-objects", "--quiet", "--window=0", prefix];
  return `${prefix}-${await gitText(store, args, { input, config: ["pack.packSizeLimit=0"] })}`;
}
