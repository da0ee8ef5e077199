import { messageOf } from "../../base/errors.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { acquireWorktree, type PooledWorktree } from "../acquire.ts";
import type { WorktreeRequest } from "../lease.ts";
import { matcher } from "../pathspecs.ts";
import { discard } from "../pool/slots.ts";
import type { PreparationSpec } from "../preparation.ts";
import { entriesWithKey, type StoredEntry } from "./entries.ts";
import { findOutputs, noteProvided, type Provided } from "./outputs.ts";
import { type Renaming, restoreOutputs } from "./restore.ts";
import { cacheKey, dependenciesOf, serves } from "./rules.ts";
import { saveOutputs } from "./save.ts";
import { footprintOf, readTraces, startWatching, trackedFiles } from "./watch.ts";

/** A fault of the cache never fails a run: it is a miss, or nothing is saved. */
export interface PreparationCache {
  /** True on a hit. After a miss, the worktree is as it was. */
  restore(renaming?: Renaming): Promise<boolean>;
  /**
   * Call it just before preparation runs, and call its result once that has passed and before anything else runs.
   * That saves the outputs, or gives the reason why not.
   */
  watch(): Promise<() => Promise<string | undefined>>;
}

/** Each costs a comparison of two trees. */
const MAX_CANDIDATES = 8;

/** A worktree, with the cache of its preparation. `fresh` also drops each entry that would have served. */
export async function acquireWithCache(
  request: WorktreeRequest & { commit: string },
  spec: PreparationSpec,
): Promise<{ worktree: PooledWorktree; cache: PreparationCache }> {
  const { store, commit, settings } = request;
  const key = cacheKey(spec);
  const isOn = settings.cache_max_mb > 0;
  if (request.fresh) {
    const all = [...entriesWithKey(store.home, key)];
    for (const stored of all)
      if (await serves(store, stored.entry, commit, spec)) discard(store.home, [stored.folder]);
  }
  const hit = isOn && !request.fresh ? await findEntry(store, key, commit, spec) : undefined;
  // Only a new worktree shows exactly what preparation reads. On a hit, what it read must be older than what it
  // made, as it was then: pnpm, for one, installs again if a patch is younger than `node_modules`.
  const fresh = request.fresh || (isOn && !hit);
  const worktree = await acquireWorktree({ ...request, fresh, times: hit?.entry.footprint.read });
  const { lease } = worktree;
  lease.provided.push(matcher(spec.outputs));

  const cache: PreparationCache = {
    restore: async (renaming) => hit !== undefined && restoreOutputs(lease, hit, renaming),
    async watch() {
      if (!isOn) return async () => "`worktrees.cache_max_mb` is 0";
      const isWatched = await startWatching(lease);
      const provided = noteProvided(lease);
      return () => save(worktree, { key, commit, spec, provided, isWatched }).catch(messageOf);
    },
  };
  return { worktree, cache };
}

interface Watched {
  key: string;
  commit: string;
  spec: PreparationSpec;
  provided: Provided;
  isWatched: boolean;
}

async function save(
  worktree: PooledWorktree,
  { key, commit, spec, provided, isWatched }: Watched,
): Promise<undefined> {
  const { lease } = worktree;
  const tracked = await trackedFiles(lease);
  const traces = isWatched ? readTraces(lease, tracked) : undefined;
  const { read, listed } = await dependenciesOf(worktree, spec, tracked, traces);
  await saveOutputs(lease, {
    key,
    commit,
    tracked,
    outputs: await findOutputs(lease, provided, matcher(spec.outputs)),
    footprint: (copied) => footprintOf(lease.root, { read: [...read, ...copied], listed }, spec.commands),
  });
}

async function findEntry(
  store: PrivateStore,
  key: string,
  commit: string,
  spec: PreparationSpec,
): Promise<StoredEntry | undefined> {
  let tried = 0;
  for (const stored of entriesWithKey(store.home, key)) {
    if (await serves(store, stored.entry, commit, spec)) return stored;
    if (++tried === MAX_CANDIDATES) break;
  }
  return undefined;
}
