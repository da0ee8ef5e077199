import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import { keptImageFile } from "../../base/images.ts";
import { findOutline } from "../../base/db/proposals.ts";
import { commandsWithImages } from "../../base/db/task-images.ts";
import type { EnteredTask } from "../../changes/proposals/enter.ts";
import { imageType } from "../../reading/images.ts";
import type { Context } from "../../workspaces/context.ts";
import { readIfPresent } from "../../worktree/files.ts";

export const imageListSchema = z.array(
  z.object({
    /** Of the command that wrote it. */
    task_id: z.string(),
    command: z.string(),
    path: z.string(),
    /** The revision that the command ran on. */
    revision: z.number().optional(),
  }),
);

const MAX_LISTED = 24;

/** The images that a command wrote or, for a proposal, that any command of its change did. The newest come first. */
export function listImages({ db }: Context, { task }: EnteredTask): z.infer<typeof imageListSchema> {
  const listed = commandsWithImages(db, task.id, MAX_LISTED).flatMap(
    ({ id, title, parent_id, kind, data }) => {
      const revision = findOutline(db, parent_id ?? "")?.revision;
      return (kind === "job" ? (data.images ?? []) : []).map((path) => ({
        task_id: id,
        command: title,
        path,
        revision,
      }));
    },
  );
  return listed.slice(0, MAX_LISTED);
}

/** As a `data:` address. Its type comes from its bytes, so nothing but a picture is ever served. */
export function imageAddress({ stateDir }: Context, { task }: EnteredTask, path: string): string {
  const index = task.kind === "job" ? (task.data.images?.indexOf(path) ?? -1) : -1;
  const content = readIfPresent(keptImageFile(stateDir, task.id, index));
  const type = content && imageType(content);
  if (type) return `data:${type};base64,${content.toString("base64")}`;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `${path} is no image that this command wrote.`,
    "Choose another.",
  );
}
