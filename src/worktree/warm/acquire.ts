import { join, posix, relative, sep } from "node:path";
import type { Move } from "../checkout/checkout.ts";
import { readSource, type CheckoutRules } from "../checkout/source.ts";
import { hasPlainParents, inspect, removeTree } from "../files.ts";
import { fillSlot, layoutOf, type WorktreeRequest } from "../lease.ts";
import { alternatives, literalPattern } from "../pathspecs.ts";
import { takeFrom, trimKept } from "../pool/kept.ts";
import type { Slot } from "../pool/slots.ts";
import type { PreparationSpec } from "../preparation.ts";
import { provide } from "../provide.ts";
import { warmSlots } from "./keep.ts";
import { isCurrent, recall, stampOf } from "./memory.ts";
import type { WarmRecord } from "./record.ts";
import { resetCheckout } from "./reset.ts";
import { WarmWorktree } from "./warm-worktree.ts";

export interface WarmRequest extends WorktreeRequest {
  /** The change whose commands will run in it. Without one, they run on the owner's own code. */
  change?: string;
  /** Whether a change is part of the owner's code by now. */
  hasLanded?: (change: string) => boolean;
  /** Asked before any file is written or copied, with the rules by which that will be done. */
  preparation?: (rules: CheckoutRules) => PreparationSpec | undefined;
}

/**
 * A worktree with the commit's tracked files, and whatever ignored ones earlier commands left. Its `home` in the temp
 * folder lasts too. `fresh` discards all that. No validation ever gets it. Throws as `provide` does.
 *
 * A change gets its own worktree back. Failing that, it takes over one that holds nothing built from another change.
 */
export function acquireWarmWorktree(request: WarmRequest): Promise<WarmWorktree> {
  const { store, fresh, change, hasLanded } = request;
  const slots = warmSlots(store.home);
  const isOwn = (record: WarmRecord): boolean => record.change === change;
  const isNeutral = ({ built_from }: WarmRecord): boolean =>
    built_from === undefined || Boolean(hasLanded?.(built_from));
  return provide(
    request,
    () => {
      if (fresh) trimKept(slots, (record) => !isOwn(record) && !isNeutral(record));
      return fresh ? undefined : (takeFrom(slots, isOwn) ?? takeFrom(slots, isNeutral));
    },
    (slot, signal, record) => warmUp(slot, { ...request, signal }, record),
  );
}

async function warmUp(
  slot: Slot,
  request: WarmRequest & { signal: AbortSignal },
  record: WarmRecord | undefined,
): Promise<WarmWorktree> {
  const { store, settings, commit, change } = request;
  const { root } = layoutOf(slot);
  if (record && !inspect(root)?.isDirectory()) throw new Error("The worktree is gone.");
  const left = record && recall(slot.name, record.released_at);
  const current = left && isCurrent(left, settings) ? left : undefined;
  const source = current
    ? { ...current.source, repository: store.repository }
    : await readSource(store.repository, settings);
  const preparation = request.preparation?.(source);
  const excludes = [...alternatives(preparation?.outputs ?? []), ...(record?.made ?? []).map(literalPattern)];
  const start = { change, record, preparation };
  if (current?.lease.top.commit === commit && preparation?.digest === current.preparation) {
    return new WarmWorktree(
      { ...current, lease: { ...current.lease, slot, store } },
      { ...start, rewritten: [] },
    );
  }

  if (record) await removeProvided(root, record);
  const rewritten: string[] = [];
  async function update(move: Move): Promise<void> {
    const folder = relative(root, move.git.workTree).replaceAll(sep, "/");
    for (const path of await resetCheckout(move, left !== undefined))
      rewritten.push(posix.join(folder, path));
  }
  const used = record && { checkouts: record.checkouts, update };
  const tags = current?.lease.top.history.tags;
  const lease = await fillSlot(slot, { ...request, source, tags, used, excludes });
  const keepsRules = current && !rewritten.some((path) => posix.basename(path) === ".gitignore");
  const memory = {
    lease,
    source,
    preparation: preparation?.digest,
    ignored: keepsRules ? current.ignored : new Set<string>(),
    stamp: stampOf(lease, settings),
    filledAt: current?.filledAt ?? Date.now(),
  };
  return new WarmWorktree(memory, { ...start, rewritten });
}

/** Removes each `.git` and the copied files, which every use gets anew. */
async function removeProvided(root: string, { checkouts, copied }: WarmRecord): Promise<void> {
  for (const path of [...Object.keys(checkouts).map((folder) => posix.join(folder, ".git")), ...copied]) {
    if (hasPlainParents(root, path)) await removeTree(join(root, path));
  }
}
