import { statSync } from "node:fs";
import { plural, shortId } from "../../../base/text.ts";
import { openRepository, operationUnderWay, type Repository } from "../../../base/git/repository.ts";
import { runGit } from "../../../base/git/run.ts";
import { allowedEnvironment } from "../../../sandbox/variables.ts";
import type { Database } from "../../../base/db/database.ts";
import type { ProjectRoot } from "../../../workspaces/config-schema.ts";
import { requireStateOutside } from "../../../workspaces/private-store.ts";
import { withDetection } from "../../../workspaces/detection.ts";
import { currentProfile } from "../../../workspaces/profiles.ts";
import type { Workspace } from "../../../workspaces/workspace.ts";
import { findOnPath } from "../../../base/process/find-program.ts";
import type { Profile } from "../../../base/schemas/profile.ts";
import { checkContainer } from "./container.ts";
import { failed, passed, type Check } from "./check.ts";

export async function checkWorkspace(
  workspace: Workspace,
  stateDir: string,
  db?: Database,
): Promise<Check[]> {
  const { id, root } = workspace;
  try {
    requireStateOutside(stateDir, root);
    const repository = await openRepository(root);
    const profile = db
      ? currentProfile(db, await withDetection(db, workspace, repository))?.profile
      : workspace.validation;
    const { container } = workspace;
    return [
      checkRepository(workspace, repository),
      await checkIdentity(workspace, repository),
      checkProfile(workspace, profile),
      ...(container ? [await checkContainer(id, container, programsOf(profile))] : []),
    ];
  } catch (error) {
    const check = failed(`workspace ${id}`, error, "Make `git status` work in that folder.");
    // A managed workspace whose folder is gone harms nothing, and no entry is there to correct.
    return [workspace.source === "managed" ? { ...check, status: "warn" } : check];
  }
}

function checkRepository({ id, root, allow_write }: Workspace, repository: Repository): Check {
  const name = `workspace ${id}`;
  const operation = operationUnderWay(repository);
  if (operation) {
    const message = `A git ${operation} is under way in ${root}.`;
    return { name, status: "warn", message, fix: "Finish or abort it before an APPLY." };
  }
  const head = repository.head ? `at ${shortId(repository.head)}` : "with no commit yet";
  return passed(name, `${root} ${head}, ${allow_write ? "writable" : "read-only"}.`);
}

async function checkIdentity({ id, root, allow_write }: Workspace, repository: Repository): Promise<Check> {
  const name = `git identity in ${id}`;
  const identityOf = async (role: string): Promise<string> => {
    const { stdout } = await runGit(repository, ["var", `GIT_${role}_IDENT`], { accept: [128] });
    return stdout.toString().replace(/ \d+ [+-]\d+\n$/, "");
  };
  const [author, committer] = await Promise.all([identityOf("AUTHOR"), identityOf("COMMITTER")]);
  if (author && committer) return passed(name, author);
  return {
    name,
    status: allow_write ? "fail" : "warn",
    message: `Git has no name and address for ${root}, so COMMIT would fail.`,
    fix: "Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.",
  };
}

/** The steps' programs, except those with a relative path, which are the project's own or are made by preparation. */
function programsOf(profile: Profile | undefined): string[] {
  const steps = profile ? [...profile.preparation, ...profile.validation] : [];
  return [...new Set(steps.map(({ argv: [program = ""] }) => program))].filter(
    (program) => !/^(?!\/|[a-z]:).*[/\\]/i.test(program),
  );
}

function checkProfile(workspace: Workspace, profile: Profile | undefined): Check {
  const name = `profile of ${workspace.id}`;
  if (!profile) {
    return {
      name,
      status: workspace.require_pass ? "fail" : "warn",
      message: `There is none, so no proposal can PASS${workspace.require_pass ? ", which APPLY requires" : ""}.`,
      fix: 'No tests were found in HEAD. Commit them, or write "validation" in the configuration.',
    };
  }
  const path = allowedEnvironment(workspace, workspace.root)["PATH"];
  const steps = [...profile.preparation, ...profile.validation];
  // An image's programs are looked for in its container.
  const missing = workspace.container
    ? []
    : programsOf(profile).filter((program) => !findOnPath(program, path));
  if (missing.length === 0) return passed(name, `${plural(steps.length, "step")}.`);
  const fix = "Install what is missing, or give its absolute path in the profile.";
  return { name, status: "fail", message: `Not found: ${missing.join(", ")}.`, fix };
}

export function checkProjectRoot({ root }: ProjectRoot): Check {
  const name = "project root";
  const fix = "Create the folder, or correct the entry.";
  try {
    if (statSync(root).isDirectory()) return passed(name, root);
    return { name, status: "fail", message: `${root} is not a folder.`, fix };
  } catch (error) {
    return failed(name, error, fix);
  }
}
