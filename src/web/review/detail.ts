import { wordHint } from "../../base/next-step.ts";
import type { OperationResult } from "../../operations/call.ts";
import type { ProposalView } from "../../operations/view/task.ts";
import { forPage } from "./wording.ts";

/** A task's view as the page gets it. It is polled, so the files are left to the `changes` route. */
export interface TaskDetail extends Omit<OperationResult<"read_task">, "proposal" | "read_only"> {
  /** Why the page cannot write to this repository. */
  read_only?: string;
  proposal?: ProposalDetail;
  /** What the person has typed and not yet sent. */
  drafts: Record<string, string>;
  images: OperationResult<"list_images">["images"];
}

export type ProposalDetail = Omit<ProposalView, "files"> & { file_count: number };

export function toDetail(
  { proposal, read_only, ...task }: OperationResult<"read_task">,
  drafts: TaskDetail["drafts"],
  images: TaskDetail["images"],
): TaskDetail {
  const counted = ({ files, ...rest }: ProposalView): ProposalDetail => ({
    ...rest,
    file_count: files.length,
  });
  return {
    ...task,
    drafts,
    images,
    read_only: read_only && `${read_only.message} ${wordHint(read_only, forPage)}`,
    proposal: proposal && counted(proposal),
  };
}
