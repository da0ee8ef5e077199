import { join } from "node:path";
import { foldersOf } from "../../base/git/repository.ts";
import { askGit } from "../../base/git/run.ts";
import { PATHSPEC_MAGIC } from "../pathspecs.ts";
import type { WorktreeSettings } from "../settings.ts";
import { copyListing, plainCopies } from "./copy-in.ts";
import { smudgeFilters } from "./filters.ts";
import { digestOfRules, LIST_CONFIG, sourceFrom, type CheckoutRules } from "./source.ts";
import { LIST_TAGS, tagsIn } from "./tags.ts";

/** What, besides the commit, decides the files of a worktree. */
export interface CheckoutInputs {
  digest: string;
  /** The commands of the user's own filters. */
  filters: string[];
  /** The absolute paths of what is copied in. */
  copies: string[];
}

/**
 * It blocks for one or two short git commands, so that a verdict can be looked up inside a transaction. A caller
 * that is about to check files out gives the rules by which it will.
 */
export function describeCheckout(
  root: string,
  settings: WorktreeSettings,
  source: CheckoutRules = readRules(root, settings),
): CheckoutInputs {
  const git = { cwd: root, env: PATHSPEC_MAGIC };
  const named = plainCopies(settings.copy);
  const globs = settings.copy.filter((glob) => !named.includes(glob));
  const listed = globs.length > 0 ? askGit(git, copyListing(globs)).split("\0").slice(0, -1) : [];
  return {
    digest: digestOfRules(source, settings),
    filters: smudgeFilters(source).map(({ command }) => command),
    copies: [...named, ...listed].map((path) => join(root, path)),
  };
}

/** The id of each tag that programs see, by its name. It blocks, as `describeCheckout` does. */
export function describeTags(root: string): Record<string, string> {
  const lines = tagsIn(askGit({ cwd: root }, LIST_TAGS)).map((line) => line.split(" refs/tags/"));
  return Object.fromEntries(lines.map(([id = "", name = ""]) => [name, id]));
}

function readRules(root: string, settings: WorktreeSettings): CheckoutRules {
  return sourceFrom(foldersOf(root), askGit({ cwd: root }, LIST_CONFIG), settings);
}
