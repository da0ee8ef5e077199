import { basename } from "node:path";
import { PatchgateError } from "../base/errors.ts";
import { operationStep, ownerStep } from "../base/next-step.ts";
import { nameSome } from "../base/page.ts";
import { managedWorkspaces } from "../base/db/workspaces.ts";
import type { Config } from "./config-schema.ts";
import type { Context } from "./context.ts";
import { projectRootOf, resolveWorkspace, type Workspace } from "./workspace.ts";

type Registry = Pick<Context, "config" | "db">;

export function listWorkspaces(registry: Registry): Workspace[] {
  const { reach } = registry.config;
  return allWorkspaces(registry).filter(({ root }) => reach?.includes(root) ?? true);
}

/** Manual workspaces, then the managed ones that still lie below a project root. */
function allWorkspaces({ config, db }: Registry): Workspace[] {
  const manual = config.workspaces.map((entry) => {
    const { id, root, allow_write } = entry;
    return resolveWorkspace(config, { id, root, allow_write, source: "manual" }, entry);
  });
  if (config.projectRoots.length === 0) return manual;
  const managed = managedWorkspaces.all(db).flatMap((row) => {
    const projectRoot = projectRootOf(config, row.root);
    const overridden = manual.some(({ id, root }) => id === row.id || root === row.root);
    return projectRoot && !overridden
      ? [resolveWorkspace(config, { ...row, source: "managed" }, projectRoot)]
      : [];
  });
  return [...manual, ...managed];
}

export function workspaceAt(registry: Registry, root: string): Workspace | undefined {
  return listWorkspaces(registry).find((workspace) => workspace.root === root);
}

export function requireWorkspace(registry: Registry, id: string): Workspace {
  const all = listWorkspaces(registry);
  const found = all.find((workspace) => workspace.id === id);
  if (found) return found;
  throw new PatchgateError(
    "UNKNOWN_WORKSPACE",
    `No workspace has the id ${JSON.stringify(id.slice(0, 200))}.`,
    all.length > 0
      ? [
          `The ids are ${nameSome(all.map((workspace) => workspace.id))}.`,
          operationStep("list_workspaces", {}, "see their roots"),
        ]
      : [
          operationStep("bind_project", {}, "register a repository"),
          ownerStep("patchgate serve REPO", "serve one"),
        ],
  );
}

/**
 * The configuration with a repository that the owner named by hand, on the command line or by standing in it.
 * An entry that names the repository already stays as it is.
 */
export function withRepository(registry: Registry, root: string, allowWrite: boolean): Config {
  const { config } = registry;
  const all = allWorkspaces(registry);
  if (all.some((workspace) => workspace.root === root)) return config;
  let id = basename(root);
  for (let number = 2; all.some((workspace) => workspace.id === id); number++)
    id = `${basename(root)}-${number}`;
  const entry = {
    ...projectRootOf(config, root),
    kind: "workspace" as const,
    id,
    root,
    allow_write: allowWrite,
  };
  return { ...config, workspaces: [...config.workspaces, entry] };
}

/** The workspace at `root` as the configuration has it or, if that does not name the repository, as a read-only one. */
export function workspaceEvenUnlisted(registry: Registry, root: string): Workspace | undefined {
  return workspaceAt({ config: withRepository(registry, root, false), db: registry.db }, root);
}
