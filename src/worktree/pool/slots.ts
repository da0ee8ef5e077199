import { hash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import envPaths from "env-paths";
import { errnoOf } from "../../base/errors.ts";
import { renameWhenFree } from "../../base/open-files.ts";
import { realPath } from "../../base/paths.ts";
import { currentProcess, isAlive } from "../../base/process/identity.ts";
import { removeTree } from "../files.ts";

/**
 * A folder in `slotsFolder`, and beside it one empty marker, `<name>.<repository>.<holder>`. The
 * marker is made first and removed last. A slot changes hands by a rename of its marker, which only one of any
 * concurrent processes can win. The path is short because a Unix socket's may have only 107 bytes.
 */
export interface Slot {
  /** Random, never used twice, and always of one length. */
  name: string;
  folder: string;
  /** The marker's path, up to the holder. */
  stem: string;
  /** `idle` in the pool, `warm`, `abandoned`, or the identity of the owning process. */
  holder: string;
}

export const IDLE = "idle";
export const WARM = "warm";
const ABANDONED = "abandoned";

/**
 * Static file servers, watchers and Jest ignore whatever lies below a hidden folder such as `.patchgate`. Linux's sandbox
 * shows such a folder under another name. The other systems cannot, so there worktrees lie in the user's cache folder.
 */
export function slotsFolder(stateDir: string): string {
  const real = realPath(stateDir);
  if (process.platform === "linux" || !real.includes(`${sep}.`)) return join(real, "w");
  return realPath(join(envPaths("patchgate", { suffix: "" }).cache, hash("sha256", real).slice(0, 8)));
}

/** `home` is `<state directory>/repositories/<name>-<id>`. */
function slotsOf(home: string): { parent: string; suffix: string } {
  return { parent: realPath(slotsFolder(join(home, "..", ".."))), suffix: `.${home.split("-").at(-1)}` };
}

function marker({ stem, holder }: Slot): string {
  return `${stem}.${encodeURIComponent(holder)}`;
}

export function listSlots(home: string): Slot[] {
  const { parent, suffix } = slotsOf(home);
  return (existsSync(parent) ? readdirSync(parent) : []).flatMap((entry) => {
    const [name = ""] = entry.split(".");
    if (!entry.startsWith(`${name}${suffix}.`)) return [];
    const folder = join(parent, name);
    const holder = decodeURIComponent(entry.slice(name.length + suffix.length + 1));
    return [{ name, folder, stem: folder + suffix, holder }];
  });
}

export function createSlot(home: string): Slot {
  const { parent, suffix } = slotsOf(home);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  // Not hex digits alone, so that the name never turns up by chance in a hash.
  const name = `w${randomBytes(5).toString("hex")}`;
  const folder = join(parent, name);
  const slot = { name, folder, stem: folder + suffix, holder: currentProcess() };
  writeFileSync(marker(slot), "", { flag: "wx" });
  mkdirSync(folder);
  return slot;
}

/** Undefined when someone else was quicker. */
export function claimSlot(slot: Slot): Slot | undefined {
  const claimed = { ...slot, holder: currentProcess() };
  try {
    renameWhenFree(marker(slot), marker(claimed));
    return claimed;
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export function keepSlot(slot: Slot, holder: typeof IDLE | typeof WARM): void {
  renameWhenFree(marker(slot), marker({ ...slot, holder }));
}

/** Leaves the removal to the next collection. */
export function abandonSlot(slot: Slot): void {
  renameWhenFree(marker(slot), marker({ ...slot, holder: ABANDONED }));
}

/** Whether it waits for its next use. */
export function isKept({ holder }: Slot): boolean {
  return holder === IDLE || holder === WARM;
}

export function isOrphan(slot: Slot): boolean {
  return !isKept(slot) && (slot.holder === ABANDONED || !isAlive(slot.holder));
}

export function isInUse(slot: Slot): boolean {
  return !isKept(slot) && !isOrphan(slot);
}

/** Takes each folder away in one step, by moving it into a slot that the next collection removes. */
export function discard(home: string, folders: readonly string[]): void {
  if (!folders.some((folder) => existsSync(folder))) return;
  const bin = createSlot(home);
  for (const [index, folder] of folders.entries()) {
    try {
      renameWhenFree(folder, join(bin.folder, String(index)));
    } catch (error) {
      if (errnoOf(error) !== "ENOENT") throw error;
    }
  }
  abandonSlot(bin);
}

export async function removeSlot(slot: Slot): Promise<void> {
  try {
    await removeTree(slot.folder);
  } catch (error) {
    abandonSlot(slot);
    throw error;
  }
  rmSync(marker(slot));
}
