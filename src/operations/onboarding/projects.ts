import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, rmSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { expandPath, realPath } from "../../base/paths.ts";
import { nameSome } from "../../base/page.ts";
import { openRepository } from "../../base/git/repository.ts";
import { runGit } from "../../base/git/run.ts";
import { unsafePathReason } from "../../patch/path-rules.ts";
import { managedWorkspaces } from "../../base/db/workspaces.ts";
import type { PolicyEntry } from "../../workspaces/config-schema.ts";
import type { Context } from "../../workspaces/context.ts";
import { workspaceAt } from "../../workspaces/registry.ts";
import { projectRootOf } from "../../workspaces/workspace.ts";
import { requireWord } from "../../changes/proposals/gates.ts";
import { passApprovalGate } from "./approval.ts";

interface Bound {
  workspace_id: string;
  root: string;
  allow_write: boolean;
}

export async function bindProject(
  context: Context,
  projectPath: string,
  confirmation: string,
): Promise<Bound & { source: string }> {
  requireWord("BIND", confirmation);
  const root = resolveFolder(projectPath);
  const existing = workspaceAt(context, root);
  if (existing)
    return { workspace_id: existing.id, root, allow_write: existing.allow_write, source: existing.source };
  const policy = policyBelowProjectRoot(context, root);
  await openRepository(root);
  const spend = passApprovalGate(context, policy, "BIND", root);
  return { ...register(context, root, spend), source: "managed" };
}

export async function createProject(
  context: Context,
  parent: string,
  name: string,
  confirmation: string,
): Promise<Bound & { git: { initialized: true; head: "unborn" } }> {
  requireWord("CREATE", confirmation);
  const flaw = name.includes("/") ? "holds a slash" : unsafePathReason(name);
  if (flaw) {
    const message = `${JSON.stringify(name.slice(0, 200))} cannot be a project's name: it ${flaw}.`;
    throw new PatchgateError("INVALID_ARGUMENT", message, "Choose a plain name, such as my-app.");
  }
  const folder = resolveFolder(parent);
  const policy = policyBelowProjectRoot(context, folder);
  const root = join(folder, name);
  if (!existsSync(folder) || !statSync(folder).isDirectory()) {
    throw new PatchgateError(
      "WORKSPACE_PRECONDITION_FAILED",
      `${folder} is no folder.`,
      "Name an existing parent.",
    );
  }
  if (lstatSync(root, { throwIfNoEntry: false })) {
    const hint = [
      "Choose another name.",
      operationStep("bind_project", { project_path: root }, "use what is there"),
    ];
    throw new PatchgateError("WORKSPACE_PRECONDITION_FAILED", `${root} exists already.`, hint);
  }
  const spend = passApprovalGate(context, policy, "CREATE", root);
  mkdirSync(root);
  try {
    await runGit({ cwd: root }, ["init", "--quiet"]);
  } catch (error) {
    rmSync(root, { recursive: true });
    throw error;
  }
  // A record left by an earlier repository at this path must not lend the new one its permission.
  managedWorkspaces.remove(context.db, { root });
  return { ...register(context, root, spend), git: { initialized: true, head: "unborn" } };
}

function resolveFolder(path: string): string {
  if ((isAbsolute(path) || path.startsWith("~")) && !path.includes("\0"))
    return realPath(expandPath(path, "/"));
  throw new PatchgateError(
    "WORKSPACE_BOUNDARY_VIOLATION",
    `${JSON.stringify(path.slice(0, 200))} is not an absolute path.`,
    ["Give the full path.", operationStep("list_workspaces", {}, "see the project roots")],
  );
}

function policyBelowProjectRoot({ config }: Context, path: string): Pick<PolicyEntry, "approval"> {
  const projectRoot = projectRootOf(config, path);
  if (projectRoot) return { approval: projectRoot.approval ?? config.approval };
  const roots = config.projectRoots.map(({ root }) => root);
  throw new PatchgateError(
    "WORKSPACE_BOUNDARY_VIOLATION",
    `${path} lies outside every project root.`,
    roots.length > 0
      ? `Choose a path below ${nameSome(roots)}.`
      : 'The owner can add {"kind": "project_root", "root": "…"} to the configuration.',
  );
}

/** Of concurrent calls that bind one repository, all get the same workspace. */
function register({ db }: Context, root: string, spend: () => void): Bound {
  return db.transaction(() => {
    spend();
    const existing = managedWorkspaces.first(db, { root });
    const { id, allow_write } = existing ?? { id: randomUUID(), allow_write: false };
    if (!existing) managedWorkspaces.insert(db, { id, root, allow_write });
    return { workspace_id: id, root, allow_write };
  });
}
