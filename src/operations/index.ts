import { approvalOperations } from "./definitions/approvals.ts";
import { commentOperations } from "./definitions/comments.ts";
import { draftOperations } from "./definitions/drafts.ts";
import { executorOperations } from "./definitions/executors.ts";
import { commandOperations } from "./definitions/commands.ts";
import { proposalOperations } from "./definitions/proposals.ts";
import { readingOperations } from "./definitions/reading.ts";
import { recordOperations } from "./definitions/records.ts";
import { taskOperations } from "./definitions/tasks.ts";
import { workspaceOperations } from "./definitions/workspaces.ts";
import { writeOperations } from "./definitions/writes.ts";

export const OPERATIONS = {
  ...workspaceOperations,
  ...readingOperations,
  ...proposalOperations,
  ...executorOperations,
  ...commandOperations,
  ...writeOperations,
  ...taskOperations,
  ...approvalOperations,
  ...commentOperations,
  ...draftOperations,
  ...recordOperations,
};

export type OperationName = keyof typeof OPERATIONS;

export function isOperationName(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}
