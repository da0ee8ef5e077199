import { uncheckedPaths, withheldPaths } from "./checkout/absent.ts";
import { ignoredPaths, listWorktree, type ListedFile } from "./checkout/listing.ts";
import { changedPaths, capture } from "./checkout/capture.ts";
import type { Lease } from "./lease.ts";
import { collectWorktrees } from "./pool/collect.ts";

/** A folder that holds a commit's files, for the use of one run. */
export interface Worktree {
  path: string;
  /** Private to the worktree. */
  tempDir: string;
  /** What git inside must be able to read. */
  readOnlyPaths: string[];
  /** The protected files that it would otherwise hold. */
  withheld: string[];
  /** What else of the commit it lacks, because the owner's checkout lacks it too. A folder ends with a slash. */
  unchecked(): Promise<string[]>;
  /** Writes the files as a tree into the store. Ignored files and those that we provided stay out. */
  capture(): Promise<string>;
  /** The tracked files that differ from the commit, with `ignoreModes` in more than the executable bit. */
  changedPaths(options?: { ignoreModes: boolean }): Promise<string[]>;
  /** The files that it was given: the commit's, and those copied from the checkout. */
  files(): Promise<ListedFile[]>;
  /** Those of the paths that git would ignore. A folder's ends with a slash. */
  ignored(paths: readonly string[]): Promise<string[]>;
  /**
   * Keeps or removes the worktree, and throws when it can do neither. A second call does nothing more. It is quicker
   * when given what `changedPaths` gave after the last program had ended.
   */
  release(changed?: readonly string[]): Promise<void>;
}

export function handOut(lease: Lease, giveBack: (changed?: readonly string[]) => Promise<void>): Worktree {
  let released: Promise<void> | undefined;
  function assertHeld(): void {
    if (released) throw new Error("The worktree has been released.");
    if (!lease.isInPlace()) throw new Error(`The run removed or replaced its worktree, ${lease.root}.`);
  }
  async function release(changed?: readonly string[]): Promise<void> {
    await giveBack(changed);
    await collectWorktrees(lease.store.home, { idle: false });
  }
  return {
    path: lease.root,
    tempDir: lease.temp,
    readOnlyPaths: [lease.objects],
    withheld: [...withheldPaths(lease.top), ...lease.notCopied],
    unchecked: () => uncheckedPaths(lease.top),
    async capture() {
      assertHeld();
      return capture(lease.top, lease.seal, (path) => lease.provided.some((matches) => matches(path)));
    },
    async changedPaths(options) {
      assertHeld();
      return changedPaths(lease.top, lease.seal, options?.ignoreModes ? ["core.filemode=false"] : []);
    },
    files: () => listWorktree(lease.top, lease.copied),
    ignored: (paths) => ignoredPaths(lease.top, paths),
    release: (changed) => (released ??= release(changed)),
  };
}
