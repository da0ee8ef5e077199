import { messageOf } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import type { Lease } from "../lease.ts";
import { discard } from "../pool/slots.ts";
import { entriesWithKey, publishNote } from "./entries.ts";
import type { PreparationKey } from "./key.ts";
import type { Renaming } from "./restore.ts";

// A cached step sees only the files of its key, so what it makes holds for every tree with that key, whichever run made
// it. Steps that need more run on the whole tree, every time.

/** Where steps run and their outputs are kept: on this machine, or in a container. */
export interface Outputs {
  /** True on a hit. After a miss, the worktree is as it was. */
  restore(renaming?: Renaming): Promise<boolean>;
  /** Removes the key's entries, and says whether there were any. */
  forget(): boolean;
  /** Until `widen`, the worktree holds only the key's files. */
  narrow(): Promise<void>;
  /** The size of each file that steps have added to the worktree. */
  listMade(): Promise<Map<string, number>>;
  /** Copies what steps have made since `narrow`. Throws why that could not stand in for them. */
  save(): Promise<{ publish(): Promise<void> }>;
  /** Brings back the other files. What steps have made meanwhile stays only with `keeps`, and after `save`. */
  widen(keeps: boolean): Promise<void>;
}

/** Runs the cached steps. `failed` is an exit code, and `stopped` any other end. */
export type RunSteps = (view: "key" | "whole") => Promise<"passed" | "failed" | "stopped">;

export interface PreparationCache {
  /** How many steps it stands for, from the first on. */
  steps: number;
  restore: Outputs["restore"];
  /** After a miss. The last call of `run` is the one that counts. Gives the reason if the next run will miss too. */
  fill(run: RunSteps): Promise<string | undefined>;
}

const NEEDS_MORE = "Add what it reads to `cache.key_files`";

export function preparationCache(
  { store: { home }, settings }: Lease,
  key: PreparationKey,
  outputs: Outputs,
  fresh: boolean,
): PreparationCache {
  const noteKey = `uncached-${key.digest}`;
  const notes = [...entriesWithKey(home, noteKey)];
  if (fresh)
    discard(
      home,
      notes.map(({ folder }) => folder),
    );
  const wasCached = fresh && outputs.forget();
  const known =
    key.obstacle ??
    (settings.cache_max_mb === 0 ? "`worktrees.cache_max_mb` is 0" : undefined) ??
    (fresh ? undefined : notes[0]?.entry.obstacle);

  async function giveUp(obstacle: string): Promise<string> {
    await publishNote(home, noteKey, obstacle).catch(() => undefined);
    return obstacle;
  }

  async function fill(run: RunSteps): Promise<string | undefined> {
    if (known !== undefined) return (await run("whole")) === "passed" ? known : undefined;
    // A script can do without a file that it would have used, so once for each key it also runs on the whole tree.
    const compares = !key.isKnown && !wasCached;
    let saved: Awaited<ReturnType<Outputs["save"]>> | undefined;
    let made = new Map<string, number>();
    let obstacle = `it fails with only the files of its key. ${NEEDS_MORE}`;
    await outputs.narrow();
    try {
      const end = await run("key");
      if (end === "stopped") return undefined;
      if (end === "passed" && compares) made = await outputs.listMade();
      if (end === "passed")
        saved = await outputs.save().catch((error: unknown) => void (obstacle = messageOf(error)));
    } finally {
      await outputs.widen(saved !== undefined && !compares);
    }

    if (!saved || compares) {
      if ((await run("whole")) !== "passed") return undefined;
      if (!saved) return giveUp(obstacle);
      const differing = differences(made, await outputs.listMade());
      if (differing.length > 0)
        return giveUp(
          `with only the files of its key, ${nameSome(differing)} came out otherwise. ${NEEDS_MORE}`,
        );
    }
    return saved.publish().then(() => undefined, messageOf);
  }

  return {
    steps: key.steps,
    restore: async (renaming) => known === undefined && !fresh && outputs.restore(renaming),
    fill,
  };
}

/** Contents are not compared, because many hold the time at which they were made. */
function differences(one: Map<string, number>, other: Map<string, number>): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => one.get(path) !== other.get(path));
}
