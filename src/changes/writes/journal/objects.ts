import { PatchgateError } from "../../../base/errors.ts";
import type { PrivateStore } from "../../../base/git/private-store.ts";
import { runGit } from "../../../base/git/run.ts";
import type { Write } from "./write.ts";

// Until a ref points to them, objects in the user's repository are garbage to `git gc`. So the private store holds
// them while hooks and signing take their time. They are copied just before the ref moves, and checked on both sides of that.

/** Copies what `tip`, a commit or a tree in the store, has beyond the base. */
export async function copyObjects(
  write: Write,
  store: PrivateStore,
  tip: string,
  base: string | null,
): Promise<void> {
  const { stdout } = await runGit(store, ["pack-objects", "--quiet", "--revs", "--stdout"], {
    input: [tip, ...beyond(base), ""].join("\n"),
  });
  await write.git(store.repository, ["unpack-objects", "-q"], { input: stdout });
}

const ATTEMPTS = 3;

/** Returns once the user's repository has every object of the commit. */
export async function deliverCommit(
  write: Write,
  store: PrivateStore,
  commit: string,
  base: string | null,
): Promise<void> {
  const walk = ["rev-list", "--objects", "--quiet", commit, ...beyond(base)];
  for (
    let attempt = 0;
    (await runGit(store.repository, walk, { accept: [1, 128] })).exitCode !== 0;
    attempt++
  ) {
    if (attempt === ATTEMPTS) {
      const message = `The objects of commit ${commit} keep vanishing from the repository.`;
      throw new PatchgateError("COMMIT_FAILED", message, "Let `git gc` finish, then try again.");
    }
    await copyObjects(write, store, commit, base);
  }
}

function beyond(base: string | null): string[] {
  return base === null ? [] : [`^${base}`, `^${base}^{tree}`];
}
