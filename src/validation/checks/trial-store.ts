import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { debug } from "../../base/debug.ts";
import { trialSchema, type Trial } from "../../base/schemas/checks.ts";
import { replaceFile } from "../../base/whole-files.ts";
import { withSubject } from "../key.ts";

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
  const fileOf = (tree: string): string => join(folder, hash("sha256", withSubject(key, tree)));
  const written = new Set<string>();
  return {
    get(tree) {
      if (rerun && !written.has(tree)) return undefined;
      try {
        return trialSchema.parse(JSON.parse(readFileSync(fileOf(tree), "utf8")));
      } catch {
        return undefined; // It is missing, or of another version.
      }
    },
    put(tree, trial) {
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        replaceFile(fileOf(tree), JSON.stringify(trial));
        written.add(tree);
        const files = readdirSync(folder).map((name) => ({ name, at: statSync(join(folder, name)).mtimeMs }));
        for (const { name } of files.toSorted((a, b) => b.at - a.at).slice(KEPT)) rmSync(join(folder, name));
      } catch (error) {
        debug("A trial was not stored", error);
      }
    },
  };
}
