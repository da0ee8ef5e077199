import type { OperationResult } from "../../operations/call.ts";
import type { ProposalView } from "../../operations/view/task.ts";
import { hintForPage, withoutToolAdvice } from "./wording.ts";

/** A task's view as the page gets it. It is read again at each change, so the files are left to the `changes` route. */
export interface TaskDetail extends Omit<OperationResult<"read_task">, "proposal" | "read_only"> {
  /** Why the page cannot write to this repository. */
  read_only?: string;
  proposal?: ProposalDetail;
  /** What the person has typed and not yet sent. */
  drafts: Record<string, string>;
  images: OperationResult<"list_images">["images"];
}

export type ProposalDetail = Omit<ProposalView, "files"> & {
  file_count: number;
  /** How many of those files are new. */
  added_count: number;
  /** The files of its commit: its own, and the uncommitted ones that it builds on. */
  commit_count: number;
};

export function toDetail(
  { proposal, read_only, ...task }: OperationResult<"read_task">,
  drafts: TaskDetail["drafts"],
  images: TaskDetail["images"],
): TaskDetail {
  const counted = ({ files, ...rest }: ProposalView): ProposalDetail => ({
    ...rest,
    warnings: rest.warnings.map((warning) => ({
      ...warning,
      message: withoutToolAdvice(warning.message, 1),
    })),
    file_count: files.length,
    added_count: files.filter(({ status }) => status === "added").length,
    commit_count: new Set([...files, ...(rest.uncommitted ?? [])].map(({ path }) => path)).size,
  });
  return {
    ...task,
    // The advice on a refused patch is for whoever wrote it.
    error: task.error?.code.startsWith("PATCH_") ? { ...task.error, hint: "" } : task.error,
    drafts,
    images,
    read_only: read_only && `${read_only.message} ${hintForPage(read_only)}`,
    proposal: proposal && counted(proposal),
  };
}
