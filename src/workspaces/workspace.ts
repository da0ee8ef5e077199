import { relative, sep } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { pathRules, type PathRules } from "../patch/path-rules.ts";
import { literalPattern } from "../worktree/pathspecs.ts";
import { worktreeSettingsSchema, type WorktreeSettings } from "../worktree/settings.ts";
import { policySchema, type Config, type PolicyEntry, type ProjectRoot } from "./config-schema.ts";

/** A repository that callers may name, with the policy that holds for it. */
export interface Workspace extends PolicyEntry {
  id: string;
  root: string;
  source: "manual" | "managed";
  allow_write: boolean;
  protected_paths: string[];
  worktrees: WorktreeSettings;
}

type Identity = Pick<Workspace, "id" | "root" | "source" | "allow_write">;

const POLICY_KEYS = policySchema.keyof().options;

/** The entry's own keys win over the top level's. Protected paths add up. */
export function resolveWorkspace(config: Config, identity: Identity, entry: PolicyEntry = {}): Workspace {
  const policy: PolicyEntry = Object.fromEntries(POLICY_KEYS.map((key) => [key, entry[key] ?? config[key]]));
  const protected_paths = [
    ...(config.protected_paths ?? []),
    ...(entry.protected_paths ?? []),
    ...configPatterns(config, identity.root),
  ];
  const worktrees = { ...(policy.worktrees ?? worktreeSettingsSchema.parse({})), protected_paths };
  return { ...policy, ...identity, worktrees, protected_paths };
}

/** A configuration file inside the repository is protected, or a patch could widen its own permissions. */
function configPatterns({ file }: Config, root: string): string[] {
  const real = realPath(file);
  if (!contains(root, real)) return [];
  return [literalPattern(relative(root, real).replaceAll(sep, "/"))];
}

/** The innermost project root that holds a real path. */
export function projectRootOf(config: Config, path: string): ProjectRoot | undefined {
  return config.projectRoots
    .filter(({ root }) => contains(root, path))
    .toSorted((a, b) => b.root.length - a.root.length)[0];
}

export function rulesOf(workspace: Workspace, scopes: readonly (readonly string[])[] = []): PathRules {
  return pathRules({ protectedPaths: workspace.protected_paths, allowedPaths: scopes });
}
