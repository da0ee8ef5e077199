import { appendFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { gitFields } from "../../base/git/run.ts";
import { recordsOf, type Move } from "../checkout/checkout.ts";
import { readSource, type CheckoutRules } from "../checkout/source.ts";
import { hasPlainParents, inspect, removeTree } from "../files.ts";
import { fillSlot, layoutOf, type Lease, type WorktreeRequest } from "../lease.ts";
import { inputMatcher } from "../manifests.ts";
import { alternatives, literalPattern } from "../pathspecs.ts";
import { takeFrom, trimKept } from "../pool/kept.ts";
import type { Slot } from "../pool/slots.ts";
import type { PreparationSpec } from "../preparation.ts";
import { provide } from "../provide.ts";
import { handOut, type Worktree } from "../worktree.ts";
import { freeBytes, keepWarm, warmSlots } from "./keep.ts";
import type { WarmRecord } from "./record.ts";
import { resetCheckout } from "./reset.ts";

export interface WarmRequest extends WorktreeRequest {
  /** Asked before any file is written or copied, with the rules by which that will be done. */
  preparation?: (rules: CheckoutRules) => PreparationSpec | undefined;
}

export interface WarmWorktree extends Worktree {
  needsPreparation: boolean;
  /**
   * Calls `run` if preparation is needed, and remembers it if that gives true. False if it gave false. `isLost` says
   * that the results lay elsewhere, and are gone.
   */
  prepare(run: () => Promise<boolean>, isLost?: boolean): Promise<boolean>;
}

/**
 * A worktree for one command, with the commit's tracked files and whatever ignored ones earlier commands left. Its
 * `home` in the temp folder lasts too. `fresh` discards all that. No validation ever gets it. Throws as `provide` does.
 */
export function acquireWarmWorktree(request: WarmRequest): Promise<WarmWorktree> {
  const { store, fresh } = request;
  const slots = warmSlots(store.home);
  return provide(
    request,
    () => {
      if (fresh) trimKept(slots, () => false);
      return fresh ? undefined : takeFrom(slots);
    },
    (slot, signal, record) => warmUp(slot, { ...request, signal }, record),
  );
}

async function warmUp(
  slot: Slot,
  request: WarmRequest & { signal: AbortSignal },
  record: WarmRecord | undefined,
): Promise<WarmWorktree> {
  const { root } = layoutOf(slot);
  const freeAtFirst = freeBytes(slot.folder);
  if (record) {
    if (!inspect(root)?.isDirectory()) throw new Error("The worktree is gone.");
    await removeProvided(root, record);
  }
  const source = await readSource(request.store.repository, request.settings);
  const preparation = request.preparation?.(source);
  const rewritten: string[] = [];
  async function update(move: Move): Promise<void> {
    const folder = relative(root, move.git.workTree).replaceAll(sep, "/");
    for (const path of await resetCheckout(move)) rewritten.push(posix.join(folder, path));
  }
  const lease = await fillSlot(slot, {
    ...request,
    source,
    used: record && { checkouts: record.checkouts, update },
    excludes: [...alternatives(preparation?.outputs ?? []), ...(record?.made ?? []).map(literalPattern)],
  });

  const made = (record?.made ?? []).filter((path) => inspect(join(root, path)));
  const isPrepared =
    preparation !== undefined &&
    record?.prepared === preparation.digest &&
    made.length === record.made.length &&
    !rewritten.some(inputMatcher(preparation));
  const prepared = isPrepared ? preparation.digest : null;
  const contents = { checkouts: recordsOf(lease.top), copied: lease.copied, made, prepared };
  let size = record?.size;
  const giveBack = (): Promise<void> => {
    const growth = Math.max(0, freeAtFirst - freeBytes(slot.folder));
    return keepWarm(lease, contents, size && { ...size, bytes: size.bytes + growth });
  };
  return {
    ...handOut(lease, giveBack),
    needsPreparation: preparation !== undefined && !isPrepared,
    async prepare(run, isLost = false) {
      if (isLost) contents.prepared = null;
      if (preparation === undefined || contents.prepared !== null) return true;
      size = undefined;
      const before = new Set(await listUntracked(lease));
      if (!(await run())) return false;
      const added = (await listUntracked(lease)).filter((path) => !before.has(path));
      appendFileSync(join(lease.top.git.gitDir, "info", "exclude"), added.map(literalPattern).join("\n"));
      contents.made = [...made.filter((path) => inspect(join(root, path))), ...added];
      contents.prepared = preparation.digest;
      return true;
    },
  };
}

/** Removes each `.git` and the copied files, which every use gets anew. */
async function removeProvided(root: string, { checkouts, copied }: WarmRecord): Promise<void> {
  for (const path of [...Object.keys(checkouts).map((folder) => posix.join(folder, ".git")), ...copied]) {
    if (hasPlainParents(root, path)) await removeTree(join(root, path));
  }
}

/** The outermost untracked files and folders, whether ignored or not. */
async function listUntracked({ top }: Lease): Promise<string[]> {
  const entries = await gitFields(top.git, ["ls-files", "-z", "--others", "--directory"]);
  return entries.map((entry) => entry.replace(/\/$/, ""));
}
