import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { CommandSpec } from "../base/db/command-spec.ts";
import type { Proposal } from "../base/db/proposals.ts";
import { insertTask, updateTask } from "../base/db/tasks.ts";
import { openObjects } from "../base/git/objects.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { enterWorkspace, requireCommit } from "../changes/proposals/enter.ts";
import {
  type Place,
  type StartingPoint,
  startAt,
  startingPoint,
} from "../changes/proposals/starting-point.ts";
import { parentOf } from "../changes/proposals/submit.ts";
import { cleanTitle } from "../changes/proposals/titles.ts";
import { startRun } from "../runs/start.ts";
import type { Context } from "../workspaces/context.ts";
import { storeOf } from "../workspaces/private-store.ts";
import { currentProfile } from "../workspaces/profiles.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { type ProgramChoice, chooseProgram } from "./program.ts";

interface CommandRequest extends ProgramChoice, Place {
  patch_task_id?: string;
  propose?: boolean;
  fresh?: boolean;
  title?: string;
  stdin?: "open" | "closed";
}

/** Starts one program on HEAD, the work tree or a proposal, and gives its task's id. Its outcome is never a verdict. */
export async function startCommand(
  context: Context,
  workspaceId: string,
  request: CommandRequest,
): Promise<string> {
  const workspace = await enterWorkspace(context, workspaceId);
  const named = await parentOf(context, workspace, request.patch_task_id);
  const store = await storeOf(context, workspace);
  const start = await startOfCommand(context, workspace, store, request, named);
  const { base, snapshot, parent, continues } = start;
  const commit = requireCommit(workspace, start.commit);
  using objects = openObjects(store);
  const { title, ...program } = await chooseProgram(context, workspace, request, objects.tree(commit));

  const current = currentProfile(context.db, workspace);
  const profile =
    current && (current.profile.preparation.length > 0 || current.profile.services) ? current.profile : null;
  const isOpen = !continues || parent?.state === "proposed" || parent?.state === "applied";
  const given = cleanTitle(request.title);
  const spec: CommandSpec = {
    ...program,
    commit,
    change: continues?.change_id,
    profile,
    fresh: request.fresh ?? false,
    has_input: request.stdin === "open",
    is_placed: request.at !== undefined || Boolean(request.uncommitted_paths?.length),
    propose: request.propose ?? false,
    origin: isOpen || request.propose ? { base, snapshot, continues, scopes: parent?.scopes ?? [] } : null,
  };
  const notes = start.warnings.map(({ message }) => message);
  const id = randomUUID();
  context.db.transaction(() => {
    insertTask(context.db, {
      id,
      root: workspace.root,
      kind: "job",
      state: "queued",
      title: given ?? title,
      parent_id: parent?.task_id ?? null,
      data: { title: given, notes: notes.length > 0 ? notes : undefined },
    });
    const { state } = startRun(context, workspace, { kind: "command", spec, task_id: id });
    // The runner then has one transaction less to make before the program starts.
    if (state === "running") updateTask(context.db, id, { state });
  });
  context.call.taskId = id;
  return id;
}

/** A proposal is tried as it is, even after its commit. The work tree brings the untracked files that the command names. */
async function startOfCommand(
  context: Context,
  workspace: Workspace,
  store: PrivateStore,
  { at, uncommitted_paths, propose, argv, paths }: CommandRequest,
  parent: Proposal | undefined,
): Promise<StartingPoint> {
  if (parent && at !== "work_tree" && !uncommitted_paths?.length && !propose)
    return { ...startAt(parent), warnings: [] };
  const edited = (argv ?? paths ?? []).map((word) => posix.normalize(word));
  return startingPoint(context, workspace, store, { at, uncommitted_paths, parent, edited });
}
