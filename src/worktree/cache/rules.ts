import { hash } from "node:crypto";
import * as z from "zod";
import { nameSome } from "../../base/page.ts";
import { listChanges } from "../../base/git/diff.ts";
import type { PooledWorktree } from "../acquire.ts";
import { inputMatcher, isPlainInstall } from "../manifests.ts";
import { keyFileMatcher, type PreparationSpec } from "../preparation.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { footprintSchema, noticedBy } from "./footprint.ts";
import { footprintOf, trackedFiles, type Traces } from "./watch.ts";

// When an earlier preparation may stand in for a new one. The same holds wherever its outputs are kept.

/** What a preparation ran on, and what it looked at there. */
export const basisSchema = z.object({ commit: z.string(), footprint: footprintSchema });

export type Basis = z.infer<typeof basisSchema>;

export function cacheKey(spec: PreparationSpec): string {
  return hash("sha256", JSON.stringify(spec)).slice(0, 32);
}

/** Whether preparation would do on `commit` just what it did before. */
export async function serves(
  git: PrivateStore,
  earlier: Basis,
  commit: string,
  spec: PreparationSpec,
): Promise<boolean> {
  if (earlier.commit === commit) return true;
  const [isNoticed, isKeyFile] = [noticedBy(earlier.footprint), keyFileMatcher(spec)];
  // The earlier commit may have been pruned since.
  const changes = await listChanges({ git, from: earlier.commit, to: commit, withFolders: true }).catch(
    () => undefined,
  );
  return changes?.every((change) => !isNoticed(change) && !isKeyFile(change.path)) ?? false;
}

/** What preparation depends on, from the `traces` of its reads if there are any. Throws why it cannot be cached. */
export async function dependenciesOf(
  worktree: PooledWorktree,
  spec: PreparationSpec,
  tracked: readonly string[],
  traces: Traces | undefined,
): Promise<Traces> {
  const isPlain = isPlainInstall(worktree.path, tracked, spec);
  if (!traces && !isPlain) {
    throw new Error("the file system on which it ran does not record which files are read (noatime)");
  }
  const changed = await worktree.changedPaths();
  if (changed.length > 0) throw new Error(`a hit would not repeat its changes to ${nameSome(changed)}`);
  return {
    read: traces?.read ?? tracked.filter(inputMatcher(spec)),
    // npm itself lists the top level to find a `*.gyp` file, and a new file of that kind counts in any case.
    listed: traces?.listed.filter((folder) => folder !== "." || !isPlain) ?? [],
  };
}

/** For an environment that keeps the outputs itself. */
export interface CacheRules {
  key: string;
  serves(earlier: Basis): Promise<boolean>;
  /** Call it once preparation has passed. Throws as `dependenciesOf` does. */
  basisOf(traces: Traces | undefined): Promise<Basis>;
}

export function cacheRules(worktree: PooledWorktree, commit: string, spec: PreparationSpec): CacheRules {
  const { lease } = worktree;
  return {
    key: cacheKey(spec),
    serves: (earlier) => serves(lease.store, earlier, commit, spec),
    async basisOf(traces) {
      const used = await dependenciesOf(worktree, spec, await trackedFiles(lease), traces);
      return { commit, footprint: footprintOf(lease.root, used, spec.commands) };
    },
  };
}
