import { overtakeApprovals } from "../../base/db/approvals.ts";
import type { PolicyEntry } from "../../workspaces/config-schema.ts";
import type { Context } from "../../workspaces/context.ts";
import { requireApproval, spendApproval, type ApprovalRequest } from "../../changes/approvals/requests.ts";

/** The approval gate. Call what it returns in the transaction that makes the action take effect. */
export function passApprovalGate(
  context: Context,
  policy: Pick<PolicyEntry, "approval">,
  action: ApprovalRequest["action"],
  root: string,
  content: ApprovalRequest["content"] = {},
): () => void {
  context.call.root = root;
  const request = { action, root, task_id: null, content };
  const id = requireApproval(context, policy, request);
  return () => {
    overtakeApprovals(context.db, request);
    spendApproval(context.db, id);
  };
}
