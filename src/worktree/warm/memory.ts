import { lstatSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Source } from "../checkout/source.ts";
import type { Lease } from "../lease.ts";
import type { WorktreeSettings } from "../settings.ts";

// A resident runner remembers how it left each worktree. If nothing has happened to it since, the next command needs no
// git process before it starts. No verdict rests on this.

export interface Memory {
  lease: Lease;
  source: Source;
  /** The digest of the preparation whose outputs git was told to ignore. */
  preparation: string | undefined;
  /** What git has called ignored under this commit's rules. */
  ignored: Set<string>;
  /** Of all that the lease was made from besides the commit. */
  stamp: string;
  filledAt: number;
}

/** The stamps miss a file that git's configuration includes, and a tag in a subfolder. */
const TRUSTED_MS = 60_000;

const memories = new LRUCache<string, Memory & { releasedAt: number }>({ max: 16 });

const OF_REPOSITORY =
  "config packed-refs refs/tags reftable/tables.list shallow info/exclude info/attributes";
const OF_INNER_GIT = ". HEAD config index refs/heads refs/tags objects info/exclude";

export function stampOf({ root, store: { repository } }: Lease, settings: WorktreeSettings): string {
  const files = [
    ...OF_REPOSITORY.split(" ").map((name) => join(repository.commonDir, name)),
    join(repository.gitDir, "info", "sparse-checkout"),
    join(homedir(), ".gitconfig"),
    ...OF_INNER_GIT.split(" ").map((name) => join(root, ".git", name)),
  ];
  return JSON.stringify([settings, files.map(changedAt)]);
}

function changedAt(file: string): string {
  try {
    return String(lstatSync(file, { bigint: true, throwIfNoEntry: false })?.ctimeNs);
  } catch {
    return "unreachable";
  }
}

/** For a worktree that was clean when it was released. */
export function remember(memory: Memory, releasedAt: number): void {
  memories.set(memory.lease.slot.name, { ...memory, releasedAt });
}

/** Undefined if another process has used the worktree since. */
export function recall(slotName: string, releasedAt: number): Memory | undefined {
  const memory = memories.get(slotName);
  memories.delete(slotName);
  return memory?.releasedAt === releasedAt ? memory : undefined;
}

/** Whether the rules of checkout, the tags and the worktree's `.git` are still as they were. */
export function isCurrent({ lease, stamp, filledAt }: Memory, settings: WorktreeSettings): boolean {
  const isPlain = settings.copy.length === 0 && lease.top.submodules.length === 0;
  return isPlain && Date.now() - filledAt < TRUSTED_MS && stampOf(lease, settings) === stamp;
}
