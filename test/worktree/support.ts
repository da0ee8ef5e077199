import { readCheckout } from "../../src/changes/proposals/snapshot.ts";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { openPrivateStore } from "../../src/base/git/private-store.ts";
import { openRepository } from "../../src/base/git/repository.ts";
import { gitText } from "../../src/base/git/run.ts";
import { writeStoreCommit } from "../../src/base/git/store-commit.ts";
import { profileSchema } from "../../src/base/schemas/profile.ts";
import { acquireFor } from "../../src/validation/preparation.ts";
import { acquireWorktree } from "../../src/worktree/acquire.ts";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { acquireWarmWorktree } from "../../src/worktree/warm/acquire.ts";
import { fingerprint, repoAt } from "../support/repo.ts";

const settingsOf = ({ protected_paths, ...own }: any) => ({
  ...worktreeSettingsSchema.parse(own),
  protected_paths,
});

/** Worktrees of `repo`, each with the helpers of a test repository under `files`. */
export async function worktreesOf(repo, defaults = {}) {
  const store = await openPrivateStore(join(repo.outside, ".state"), await openRepository(repo.root));
  const { head } = store.repository;
  let proposals = 0;
  return {
    store,
    acquire: async (commit = head, settings = {}, signal?) => {
      const parsed = settingsOf({ ...defaults, ...settings });
      const worktree = await acquireWorktree({ store, commit, settings: parsed, signal });
      return { ...worktree, files: repoAt(worktree.path) };
    },
    cached: async (commit = head, profile, options = {}) => {
      const settings = worktreeSettingsSchema.parse(defaults);
      const setting = { root: repo.root, worktrees: settings };
      const request = {
        store,
        commit,
        settings,
        setting,
        stateDir: join(repo.outside, ".state"),
        ...options,
      };
      const acquired = await acquireFor(profileSchema.parse(profile), request);
      const { worktree } = acquired;
      return { ...worktree, cache: acquired.openCache(), files: repoAt(worktree.path) };
    },
    warm: async (commit = head, options = {}, settings = {}) => {
      const parsed = settingsOf({ ...defaults, ...settings });
      const worktree = await acquireWarmWorktree({ store, commit, settings: parsed, ...options });
      return {
        ...worktree.files,
        needsPreparation: worktree.needsPreparation,
        prepare: (run) => worktree.prepare(run),
        release: () => worktree.release(),
        files: repoAt(worktree.path),
      };
    },
    /** Every slot's folder and marker. */
    leftovers: () => readdirSync(join(repo.outside, ".state", "w")),
    propose: async (texts: Record<string, string>) => {
      const files = Object.entries(texts).map(([path, text]) => ({
        path,
        mode: "100644",
        content: Buffer.from(text),
      }));
      return (await writeStoreCommit(store, `refs/test/${proposals++}`, head, { files })).commit;
    },
    /** `M f.txt` for each path in which a tree differs from HEAD. */
    changes: async (tree) => {
      const diff = await gitText(store, ["diff-tree", "-r", "--name-status", head ?? "", tree]);
      return diff.replaceAll("\t", " ").split("\n").filter(Boolean);
    },
    show: (name) => gitText(store, ["cat-file", "-p", name]),
  };
}

/** Every name, mode and byte of a checkout, apart from its own `.git`. */
export function contentOf(root) {
  return Object.fromEntries(Object.entries(fingerprint(root)).filter(([path]) => !/^\.git(\/|$)/.test(path)));
}

export async function uncommittedTree(store) {
  return (await readCheckout({ root: store.repository.root, protected_paths: [] } as any, store)).tree;
}
