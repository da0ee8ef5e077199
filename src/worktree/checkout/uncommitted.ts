import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { copyIndex, openOwnGit, type OwnGit } from "./git-dir.ts";
import { createSlot, removeSlot } from "../pool/slots.ts";
import { readSource } from "./source.ts";

/** The user's files under a throwaway git dir, with copies of their HEAD and index. */
export interface BorrowedCheckout extends OwnGit, AsyncDisposable {}

/** Whatever git or a clean filter writes lands in the throwaway git dir, or in the places that `keep` names. */
export async function borrowCheckout(
  { repository, home }: PrivateStore,
  keep?: { objects: string; lfsStorage: string },
): Promise<BorrowedCheckout> {
  const source = await readSource(repository, { lfs: true, sparse: true });
  const slot = createSlot(home);
  try {
    const git = openOwnGit(
      slot.folder,
      repository.root,
      source,
      keep ?? { lfsStorage: join(slot.folder, "lfs") },
    );
    if (repository.head) writeFileSync(join(git.gitDir, "HEAD"), `${repository.head}\n`);
    copyIndex(repository.gitDir, join(git.gitDir, "index"));
    for (const name of readdirSync(repository.gitDir).filter((name) => name.startsWith("sharedindex."))) {
      copyFileSync(join(repository.gitDir, name), join(git.gitDir, name));
    }
    return { ...git, [Symbol.asyncDispose]: () => removeSlot(slot) };
  } catch (error) {
    await removeSlot(slot);
    throw error;
  }
}
