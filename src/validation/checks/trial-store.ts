import { hash } from "node:crypto";
import { join } from "node:path";
import { debug } from "../../base/debug.ts";
import { trialSchema, type Trial } from "../../base/schemas/checks.ts";
import { addToNewest } from "../../base/whole-files.ts";
import { withSubject } from "../key.ts";
import { readJson } from "../../worktree/files.ts";

/** The trials of the base, which are made once for each tree. */
export interface TrialStore {
  get(tree: string): Trial | undefined;
  put(tree: string, trial: Trial): void;
}

const KEPT = 32;

/**
 * A cache in the repository's folder of the state directory. `key` is a verdict's, so a trial is used again only under
 * the same profile and inputs. With `rerun`, none that is stored is trusted.
 */
export function openTrialStore(home: string, key: string, rerun: boolean): TrialStore {
  const folder = join(home, "trials");
  const nameOf = (tree: string): string => hash("sha256", withSubject(key, tree));
  const written = new Set<string>();
  return {
    get(tree) {
      if (rerun && !written.has(tree)) return undefined;
      return readJson(join(folder, nameOf(tree)), trialSchema);
    },
    put(tree, trial) {
      try {
        addToNewest(folder, nameOf(tree), JSON.stringify(trial), KEPT);
        written.add(tree);
      } catch (error) {
        debug("A trial was not stored", error);
      }
    },
  };
}
