import * as z from "zod";
import type { Database } from "./database.ts";
import { snapshotSchema } from "./snapshot.ts";
import { defineTable } from "./table.ts";
import { updateTask } from "./tasks.ts";

/** A `superseded` proposal was applied, until a successor took its place in the checkout. */
export const PROPOSAL_STATES = [
  "proposed",
  "applied",
  "committed",
  "reverted",
  "discarded",
  "superseded",
] as const;

const proposalFileSchema = z.object({
  path: z.string(),
  mode: z.string(),
  /** The blob in the snapshot, or else in the base. Null for an added file. */
  before: z.string().nullable(),
  after: z.string(),
  additions: z.number(),
  deletions: z.number(),
});

export const repairSchema = z.object({
  kind: z.string(),
  message: z.string(),
  count: z.number(),
  where: z.array(z.string()),
});

export const warningSchema = z.object({
  rule: z.string(),
  path: z.string(),
  line: z.number(),
  message: z.string(),
});

export const committedSchema = z.object({
  commit_sha: z.string(),
  signed: z.boolean(),
  hooks_ran: z.boolean(),
  /** Null on a detached HEAD, and where it was not recorded. */
  branch: z.string().nullable(),
});

export const commitRecordSchema = committedSchema.extend({
  branch: committedSchema.shape.branch.default(null),
  /** By a COMMIT of the applied files, by a COMMIT to a branch that is not checked out, or by the owner. */
  route: z.enum(["checkout", "branch", "hand"]).default("checkout"),
  /** The message that was asked for, if a hook changed it. */
  asked_message: z.string().optional(),
});

const proposalSchema = z.object({
  task_id: z.string(),
  state: z.enum(PROPOSAL_STATES),
  /** Null when the repository was unborn. */
  base: z.string().nullable(),
  /** What the proposal starts from, if that is not the base alone. */
  snapshot: snapshotSchema.nullable(),
  /** The branch that was checked out when it was made. */
  branch: z.string().nullable(),
  /** The rebase of this proposal, or the descendant that was applied or committed in its place. */
  superseded_by: z.string().nullable(),
  /** The commit in the private store. */
  candidate: z.string(),
  tree: z.string(),
  /** Its commit in the user's repository. */
  committed: commitRecordSchema.nullable(),
  /** The `allowed_paths` of this proposal and its ancestors. A path must satisfy all of them. */
  scopes: z.array(z.array(z.string())),
  repairs: z.array(repairSchema),
  warnings: z.array(warningSchema),
  files: z.array(proposalFileSchema),
});

export type Proposal = z.infer<typeof proposalSchema>;
export type CommitRecord = z.infer<typeof commitRecordSchema>;
export type Snapshot = z.infer<typeof snapshotSchema>;
export type ProposalFile = z.infer<typeof proposalFileSchema>;

const proposals = defineTable("proposals", proposalSchema, [
  "snapshot",
  "committed",
  "scopes",
  "repairs",
  "warnings",
  "files",
]);

/** The commit that the proposal's diff leads from. Null when the repository was unborn and clean. */
export function startOf({ base, snapshot }: Pick<Proposal, "base" | "snapshot">): string | null {
  return snapshot?.commit ?? base;
}

export function proposalRef(taskId: string): string {
  return `refs/proposals/${taskId}`;
}

/** The diff is kept beside the row, so it can be read even if git prunes the base. */
export function insertProposal(db: Database, proposal: Proposal, patch: Buffer): void {
  db.transaction(() => {
    proposals.insert(db, proposal);
    db.run("INSERT INTO diffs (task_id, patch) VALUES (?, ?)", proposal.task_id, patch);
  });
}

export function findProposal(db: Database, taskId: string): Proposal | undefined {
  return proposals.first(db, "WHERE task_id = ?", taskId);
}

const IN_REPOSITORY = "(SELECT root FROM tasks WHERE id = task_id) = ?";

export function appliedProposals(db: Database, root: string): Proposal[] {
  return proposals.all(db, `WHERE state = 'applied' AND ${IN_REPOSITORY}`, root);
}

/** The proposal that was committed to a branch as the commit whose id begins with `start`. */
export function findBranchCommit(db: Database, root: string, start: string): Proposal | undefined {
  const matches = "committed ->> 'route' = 'branch' AND instr(committed ->> 'commit_sha', ?) = 1";
  return proposals.first(db, `WHERE state = 'committed' AND ${matches} AND ${IN_REPOSITORY}`, start, root);
}

/** What the proposal superseded is open again, unless it was taken out of the checkout. */
export function reopenPredecessors(db: Database, taskId: string): void {
  proposals.update(db, { superseded_by: null }, "WHERE superseded_by = ? AND state != 'superseded'", taskId);
}

export function readDiff(db: Database, taskId: string): Buffer {
  const [row] = db.all("SELECT patch FROM diffs WHERE task_id = ?", taskId);
  return Buffer.from(z.instanceof(ArrayBuffer).parse(row?.["patch"]));
}

export function updateProposal(
  db: Database,
  taskId: string,
  changes: Partial<Pick<Proposal, "state" | "committed" | "superseded_by">>,
): void {
  db.transaction(() => {
    proposals.update(db, changes, "WHERE task_id = ?", taskId);
    updateTask(db, taskId);
  });
}

const outlineSchema = proposalSchema.pick({
  task_id: true,
  state: true,
  base: true,
  tree: true,
  superseded_by: true,
});
const outlines = defineTable("proposals", outlineSchema);

/** A proposal without its files, which a list has no use for. */
export type ProposalOutline = z.infer<typeof outlineSchema>;

export function findOutline(db: Database, taskId: string): ProposalOutline | undefined {
  return outlines.first(db, { task_id: taskId });
}

export const sizeSchema = z.object({ files: z.number(), additions: z.number(), deletions: z.number() });

/** Summed in the database, so that a list need not load every proposal's files. */
export function proposalSize(db: Database, taskId: string): z.infer<typeof sizeSchema> {
  const sums =
    "count(*) AS files, total(value ->> 'additions') AS additions, total(value ->> 'deletions') AS deletions";
  return sizeSchema.parse(
    db.all(`SELECT ${sums} FROM proposals, json_each(proposals.files) WHERE task_id = ?`, taskId)[0],
  );
}
