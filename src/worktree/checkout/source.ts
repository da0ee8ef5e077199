import { hash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandPath } from "../../base/paths.ts";
import type { Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { readIfPresent } from "../files.ts";
import type { WorktreeSettings } from "../settings.ts";

export type GitConfig = Record<string, string>;

/** What another git dir needs to turn blobs into files and back just as the user's repository does. */
export interface Source {
  repository: Repository;
  config: GitConfig;
  /** Files of the git dir, by their path in it. */
  files: Record<string, Buffer | undefined>;
  /** The folder that holds the user's LFS objects. */
  lfsObjects: string;
  isSparse: boolean;
}

/** Remotes, hooks and credentials stay behind. */
const CARRIED =
  /^(core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode|longpaths|sparsecheckoutcone)|user\.(name|email)|filter\..+)$/;

export const WITHOUT_LFS: GitConfig = {
  "filter.lfs.process": "",
  "filter.lfs.clean": "",
  "filter.lfs.smudge": "",
  "filter.lfs.required": "false",
};

export const LIST_CONFIG = ["config", "--list", "-z"];

type Wanted = Pick<WorktreeSettings, "lfs" | "sparse">;

export async function readSource(repository: Repository, wanted: Wanted): Promise<Source> {
  return { repository, ...sourceFrom(repository, await gitText(repository, LIST_CONFIG), wanted) };
}

export type CheckoutRules = Omit<Source, "repository">;

/** `listing` is the output of `LIST_CONFIG`. */
export function sourceFrom(
  { root, gitDir, commonDir }: Pick<Repository, "root" | "gitDir" | "commonDir">,
  listing: string,
  wanted: Wanted,
): CheckoutRules {
  const all = parseConfig(listing);
  const isSparse = wanted.sparse && /^(true|yes|on|1)$/i.test(all["core.sparsecheckout"] ?? "");
  const userFile = (name: string): string =>
    expandPath(
      all[`core.${name === "ignore" ? "excludes" : name}file`] ??
        join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", name),
      root,
    );
  return {
    config: {
      ...Object.fromEntries(Object.entries(all).filter(([key]) => CARRIED.test(key))),
      ...(wanted.lfs ? {} : WITHOUT_LFS),
      "core.sparsecheckout": String(isSparse),
      "core.attributesfile": userFile("attributes"),
      "core.excludesfile": userFile("ignore"),
    },
    files: {
      shallow: readIfPresent(join(commonDir, "shallow")),
      "info/attributes": readIfPresent(join(commonDir, "info", "attributes")),
      "info/exclude": readIfPresent(join(commonDir, "info", "exclude")),
      "info/sparse-checkout": isSparse ? readIfPresent(join(gitDir, "info", "sparse-checkout")) : undefined,
    },
    lfsObjects: resolve(commonDir, all["lfs.storage"] || "lfs", "objects"),
    isSparse,
  };
}

export function withExcludes(source: Source, patterns: readonly string[] = []): Source {
  const own = source.files["info/exclude"] ?? Buffer.alloc(0);
  const exclude = Buffer.concat([own, Buffer.from(`\n${patterns.join("\n")}\n`)]);
  return { ...source, files: { ...source.files, "info/exclude": exclude } };
}

/** The last value of each key. A key without a value means true. */
function parseConfig(listing: string): GitConfig {
  const entries = listing.split("\0").slice(0, -1);
  return Object.fromEntries(
    entries.map((entry) => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    }),
  );
}

/** Differs whenever the same commit could be checked out as different files. */
export function digestOfRules(
  { config, files }: CheckoutRules,
  { lfs, submodules, protected_paths = [] }: WorktreeSettings,
): string {
  const rules = [
    files["info/attributes"],
    files["info/sparse-checkout"],
    readIfPresent(config["core.attributesfile"] ?? ""),
  ];
  return hash(
    "sha256",
    JSON.stringify([config, lfs, submodules, protected_paths, rules.map((rule) => rule?.toString("latin1"))]),
  );
}

export function asArguments(config: GitConfig): string[] {
  return Object.entries(config).map(([key, value]) => `${key}=${value}`);
}
