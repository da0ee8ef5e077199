import { PatchgateError, required } from "../base/errors.ts";
import { rootsWithTasks } from "../base/db/tasks.ts";
import { routingPolicy } from "../workspaces/executor-settings.ts";
import { findRepository, type Repository } from "../base/git/repository.ts";
import { requireStateOutside } from "../workspaces/private-store.ts";
import { listWorkspaces, withRepository, workspaceAt } from "../workspaces/registry.ts";
import { type Engine, withConfig } from "./engine.ts";

// The owner names repositories in the configuration, on a server's command line, or by running the CLI inside one.
// These functions derive an engine for each case.

/** The repository that holds `folder`. */
export async function requireRepository(folder: string): Promise<Repository> {
  const found = await findRepository(folder);
  if ("root" in found) return found;
  const isNone = found.reason.startsWith("not a git repository (or any");
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    isNone ? `${folder} is not in a git repository.` : `Git will not open ${folder}: ${found.reason}.`,
    isNone ? "Use your project's folder, or run `git init` there." : found.hint,
  );
}

export async function findRoot(folder: string): Promise<string | undefined> {
  const found = await findRepository(folder);
  return "root" in found ? found.root : undefined;
}

/** The repository that the owner stands in. It needs no entry to be written to, and the gates of an entry hold for it. */
export function standingIn(engine: Engine, root: string): { engine: Engine; workspaceId: string } {
  const { db } = engine;
  requireStateOutside(engine.stateDir, root);
  const here = withConfig(engine, (config) => withRepository({ config, db }, root, true));
  const workspace = workspaceAt({ config: here.config().config, db }, root);
  return { engine: here, workspaceId: required(workspace, "The workspace").id };
}

/** The repositories on a server's command line. `allowWrite` is the owner's word, so it overrides an entry's. */
export function serving(engine: Engine, roots: readonly string[], allowWrite: boolean): Engine {
  const { db, stateDir } = engine;
  const served = withConfig(engine, (loaded) => {
    const config = roots.reduce(
      (soFar, root) => withRepository({ config: soFar, db }, root, allowWrite),
      loaded,
    );
    return {
      ...config,
      codex_routing_policy: routingPolicy(config.codex_routing_policy, process.env),
      workspaces: config.workspaces.map((entry) =>
        allowWrite && roots.includes(entry.root) ? { ...entry, allow_write: true } : entry,
      ),
    };
  });
  for (const { root } of served.config().config.workspaces) requireStateOutside(stateDir, root);
  return served;
}

/** A server that the internet can reach asks a person, unless the configuration says otherwise. */
export function publishedAt(engine: Engine, publicOrigin: string): Engine {
  return withConfig(engine, (config) => ({ ...config, approval: config.approval ?? "human", publicOrigin }));
}

/** Adds every other repository that has tasks, read-only, such as one that a server was given on its command line. */
export function withEveryRepository(engine: Engine): Engine {
  const { db } = engine;
  return withConfig(engine, (loaded) => {
    const listed = new Set(listWorkspaces({ config: loaded, db }).map(({ root }) => root));
    const unlisted = rootsWithTasks(db).filter((root) => !listed.has(root));
    return {
      ...unlisted.reduce((config, root) => withRepository({ config, db }, root, false), loaded),
      unlisted,
    };
  });
}

/** Only these repositories, and their tasks, are known. */
export function limitedTo(engine: Engine, roots: readonly string[]): Engine {
  return withConfig(engine, (config) => ({ ...config, reach: roots }));
}
