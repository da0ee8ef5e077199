import { splitPatch } from "../../base/diff-sections.ts";
import { openBlobs } from "../../base/git/blobs.ts";
import { diffTrees } from "../../base/git/diff.ts";
import { hunksOf, type LineChange } from "../../base/git/line-changes.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { MAX_PATCH_BYTES } from "../../base/limits.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import { MODE, type Change, type TreeEntry } from "../../base/tree.ts";
import { scriptsOf } from "../findings/machinery.ts";
import { isOfTests, roleOf, type Role } from "./roles.ts";
import { splitFile, type Split } from "./split-file.ts";

export interface ChangedFile extends Change {
  role: Role;
  /** Empty where the file does not exist, or is no ordinary text. */
  old: string;
  now: string;
  hunks: LineChange[];
  split?: Split;
}

/** What a proposal changes, from the commit that it starts from. */
export interface TreeChange {
  store: PrivateStore;
  /** Null in a repository with no commit. */
  start: string | null;
  commit: string;
  files: ChangedFile[];
}

export async function readChange(
  store: PrivateStore,
  start: string | null,
  commit: string,
  profile: Profile,
): Promise<TreeChange> {
  const { changes, patch } = await diffTrees(store, treeish(store.repository, start), commit, [
    "--unified=0",
  ]);
  const sections = splitPatch(patch.toString("latin1"));
  const scripts = scriptsOf({ ...profile, preparation: [] });
  const words = profile.validation.flatMap(({ argv }) => argv);
  using blobs = openBlobs(store, MAX_PATCH_BYTES);
  const read = async (entry: TreeEntry | undefined): Promise<string> =>
    entry && entry.mode !== MODE.submodule ? ((await blobs.read(entry.oid))?.content?.toString() ?? "") : "";
  const files: ChangedFile[] = [];
  for (const [index, { path, before, after }] of changes.entries()) {
    const named = roleOf(path);
    const role = scripts.has(path) && !isOfTests(named) ? "test" : named;
    const [old, now] = role === "docs" ? ["", ""] : [await read(before), await read(after)];
    const split = before && after && !isOfTests(role) ? splitFile(path, old, now, words) : undefined;
    files.push({ path, before, after, role, old, now, hunks: hunksOf(sections[index] ?? ""), split });
  }
  return { store, start, commit, files };
}

export function touchesTests({ role, split }: ChangedFile): boolean {
  return isOfTests(role) || split !== undefined;
}

/** Whether it may alter what the program does. */
export function touchesCode({ role, split }: ChangedFile): boolean {
  return split ? split.changesCode : !isOfTests(role) && role !== "docs";
}

/** The numbers of the lines that the change adds or rewrites. */
export function addedLines({ hunks }: ChangedFile): number[] {
  return hunks.flatMap(({ to, added }) => Array.from({ length: added }, (_, index) => to + index));
}
