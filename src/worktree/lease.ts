import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../base/paths.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { pathRules } from "../patch/path-rules.ts";
import { backdate } from "./checkout/times.ts";
import { allCheckouts, checkOut, type Checkout, type CheckoutPlan } from "./checkout/checkout.ts";
import { copyIn } from "./checkout/copy-in.ts";
import { writeInnerGit } from "./checkout/inner-git.ts";
import { inspect } from "./files.ts";
import type { Slot } from "./pool/slots.ts";
import { seal, watchClock } from "./seal.ts";
import type { WorktreeSettings } from "./settings.ts";

export interface WorktreeRequest {
  store: PrivateStore;
  /** Null gives an empty worktree on an unborn branch. */
  commit: string | null;
  settings: WorktreeSettings;
  signal?: AbortSignal;
  /** Takes a new worktree, and nothing that an earlier run left. */
  fresh?: boolean;
}

export interface FileTimes {
  /** Gives the latest time of modification that each of some files may have, in milliseconds. */
  times?: (top: Checkout) => Promise<Record<string, number>>;
}

/** The parts of a slot. A run can write `root` and `temp`, and read `objects`. */
export interface SlotLayout {
  root: string;
  temp: string;
  objects: string;
  gitDirs: string;
  seal: string;
}

export function layoutOf({ folder }: Slot): SlotLayout {
  return {
    root: join(folder, "tree"),
    temp: join(folder, "tmp"),
    objects: join(folder, "objects"),
    gitDirs: join(folder, "git"),
    seal: join(folder, "seal"),
  };
}

/** What this folder's modules know about a worktree while it is handed out. */
export interface Lease extends SlotLayout {
  store: PrivateStore;
  settings: WorktreeSettings;
  slot: Slot;
  top: Checkout;
  /** The entries of the top level, as they were checked out. */
  names: string[];
  /** What was copied from the user's checkout. */
  copied: string[];
  /** The protected files that were not copied. */
  notCopied: string[];
  /** False once a run has removed or replaced the top-level folder. */
  isInPlace(): boolean;
  /** Whether every change since the checkout can still be found. */
  isTraceable(): boolean;
  /** Each says of a new file whether we put it there, so that it stays out of a captured tree. */
  provided: ((path: string) => boolean)[];
}

/** Brings the files of a slot that we hold to the commit, seals them, and adds `.git` and the copied files. */
export async function fillSlot(
  slot: Slot,
  request: WorktreeRequest & FileTimes & Omit<CheckoutPlan, keyof SlotLayout | "isWithheld">,
): Promise<Lease> {
  const { store, settings, commit } = request;
  const layout = layoutOf(slot);
  const { root, temp } = layout;
  mkdirSync(root, { recursive: true });
  mkdirSync(temp, { recursive: true, mode: 0o700 });
  const rules = pathRules({ protectedPaths: settings.protected_paths });
  const plan = { ...request, ...layout, isWithheld: (path: string) => rules.isWithheld(path) };
  const top = await checkOut(plan, store.repository, commit);
  await backdate(top, (await request.times?.(top)) ?? {}, request.signal);
  const names = readdirSync(root);
  const isClockSteady = watchClock();
  const isSealed = await seal(layout.seal);
  for (const checkout of allCheckouts(top)) await writeInnerGit(checkout);
  const copies = await copyIn(plan);
  const copied = new Set(copies.copied);
  const { ino } = lstatSync(root);
  const isInPlace = (): boolean => inspect(root)?.ino === ino && lstatSync(root).isDirectory();
  return {
    ...layout,
    store,
    settings,
    slot,
    top,
    names,
    copied: [...copied],
    notCopied: copies.withheld,
    isInPlace,
    isTraceable: () => isSealed && isClockSteady() && isInPlace(),
    provided: [(path) => [path, ...parentFolders(path)].some((part) => copied.has(part))],
  };
}
