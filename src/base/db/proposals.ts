import * as z from "zod";
import { ownerStepSchema, type OwnerStep } from "../schemas/owner-step.ts";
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
  /** The blob in the snapshot or else the base, once the steps are made. Null for an added file. */
  before: z.string().nullable(),
  after: z.string(),
  additions: z.number(),
  deletions: z.number(),
});

/** A path that a write changes. Either side is null where there is no file. */
const writtenFileSchema = proposalFileSchema.pick({ path: true, mode: true, before: true }).extend({
  after: z.string().nullable(),
  /** Present if the mode changes. */
  old_mode: z.string().optional(),
});

const stepsSchema = z.object({
  /** One for each file. A move or delete names the path before all of them, and a mode the path after. */
  list: z.array(ownerStepSchema),
  /** What the steps and the patch change together. */
  files: z.array(writtenFileSchema),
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

const storedSchema = z.object({
  task_id: z.string(),
  change_id: z.string(),
  /** Counts from 1 in its change. */
  revision: z.number(),
  /**
   * The revisions whose work its diff contains, oldest first. The last is its own number or, for a rebase, that of the
   * revision which was rebased. Work that a rebase found in the new base is no longer listed.
   */
  includes: z.array(z.number()),
  state: z.enum(PROPOSAL_STATES),
  /** Null when the repository was unborn. */
  base: z.string().nullable(),
  /** What the proposal starts from, if that is not the base alone. */
  snapshot: snapshotSchema.nullable(),
  /** The branch that was checked out when it was made. */
  branch: z.string().nullable(),
  /** The commit in the private store. */
  candidate: z.string(),
  tree: z.string(),
  /** Its commit in the user's repository. */
  committed: commitRecordSchema.nullable(),
  /** The `allowed_paths` of this proposal and those that it builds on. A path must satisfy all of them. */
  scopes: z.array(z.array(z.string())),
  repairs: z.array(repairSchema),
  warnings: z.array(warningSchema),
  files: z.array(proposalFileSchema),
  /** What a person must do below the patch. Null if there is nothing. */
  steps: stepsSchema.nullable(),
});

/** The view `revisions` adds the change's current revision to each other one that is neither in use nor closed. */
const proposalSchema = storedSchema.extend({ superseded_by: z.string().nullable() });

export type Proposal = z.infer<typeof proposalSchema>;
export type StoredProposal = z.infer<typeof storedSchema>;
export type CommitRecord = z.infer<typeof commitRecordSchema>;
export type Snapshot = z.infer<typeof snapshotSchema>;
export type WrittenFile = z.infer<typeof writtenFileSchema>;
export type ProposalFile = z.infer<typeof proposalFileSchema>;

const JSON_COLUMNS = [
  "includes",
  "snapshot",
  "committed",
  "scopes",
  "repairs",
  "warnings",
  "files",
  "steps",
] as const;
const stored = defineTable("proposals", storedSchema, JSON_COLUMNS);
const proposals = defineTable("revisions", proposalSchema, JSON_COLUMNS);

/** The commit that the proposal's steps and diff lead from. Null when the repository was unborn and clean. */
export function startOf({ base, snapshot }: Pick<Proposal, "base" | "snapshot">): string | null {
  return snapshot?.commit ?? base;
}

export function stepsIn(proposal: Pick<Proposal, "steps"> | undefined): OwnerStep[] {
  return proposal?.steps?.list ?? [];
}

/** Every path in which the proposal differs from its start. `files` has only the patch's. */
export function writtenFiles({ files, steps }: Pick<Proposal, "files" | "steps">): WrittenFile[] {
  return steps?.files ?? files;
}

export function oldModeOf({ mode, old_mode }: WrittenFile): string {
  return old_mode ?? mode;
}

export function proposalRef(taskId: string): string {
  return `refs/proposals/${taskId}`;
}

/** The diff is kept beside the row, so it can be read even if git prunes the base. */
export function insertProposal(db: Database, proposal: StoredProposal, patch: Buffer): void {
  db.transaction(() => {
    stored.insert(db, proposal);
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

/** The revision of a change that is in the checkout. */
export function appliedRevision(db: Database, { change_id }: { change_id: string }): Proposal | undefined {
  return proposals.first(db, "WHERE change_id = ? AND state = 'applied' ORDER BY revision DESC", change_id);
}

/** Newest first. */
export function committedRevisions(db: Database, { change_id }: { change_id: string }): Proposal[] {
  return proposals.all(db, "WHERE change_id = ? AND state = 'committed' ORDER BY revision DESC", change_id);
}

/** The files of a change's revisions that hold no uncommitted work of the owner's. */
export function filesOnHead(db: Database, { change_id }: { change_id: string }): WrittenFile[] {
  return proposals.all(db, "WHERE change_id = ? AND snapshot IS NULL", change_id).flatMap(writtenFiles);
}

/** Whether a proposal that can still be tested or written builds on uncommitted work. */
export function hasOpenSnapshot(db: Database, root: string): boolean {
  const open = "snapshot IS NOT NULL AND state NOT IN ('committed', 'discarded')";
  return outlines.first(db, `WHERE ${open} AND ${IN_REPOSITORY}`, root) !== undefined;
}

export function readDiff(db: Database, taskId: string): Buffer {
  const [row] = db.all("SELECT patch FROM diffs WHERE task_id = ?", taskId);
  return Buffer.from(z.instanceof(ArrayBuffer).parse(row?.["patch"]));
}

export function updateProposal(
  db: Database,
  taskId: string,
  changes: Partial<Pick<Proposal, "state" | "committed">>,
): void {
  db.transaction(() => {
    stored.update(db, changes, "WHERE task_id = ?", taskId);
    updateTask(db, taskId);
  });
}

const outlineSchema = proposalSchema.pick({
  task_id: true,
  change_id: true,
  revision: true,
  includes: true,
  state: true,
  base: true,
  tree: true,
  superseded_by: true,
});
const outlines = defineTable("revisions", outlineSchema, ["includes"]);

/** A proposal without its files, which a list has no use for. */
export type ProposalOutline = z.infer<typeof outlineSchema>;

export function findOutline(db: Database, taskId: string): ProposalOutline | undefined {
  return outlines.first(db, "WHERE task_id = ?", taskId);
}

/** Oldest first. */
export function revisionsOf(db: Database, { change_id }: { change_id: string }): ProposalOutline[] {
  return outlines.all(db, "WHERE change_id = ? ORDER BY revision", change_id);
}

/** The task id of another revision of the change that is in the checkout. */
export function appliedInstead(db: Database, { change_id, task_id }: ProposalOutline): string | undefined {
  return outlines.first(db, "WHERE change_id = ? AND state = 'applied' AND task_id != ?", change_id, task_id)
    ?.task_id;
}

/** The number of the revision whose work this is. A revision and its rebases have the same. */
export function workOf({ includes }: Pick<Proposal, "includes">): number {
  return includes.at(-1) ?? 0;
}

/** Whether `later` is the same work as `earlier`, or was built on it. Both belong to one change. */
export function contains(later: Pick<Proposal, "includes">, earlier: Pick<Proposal, "includes">): boolean {
  return later.includes.includes(workOf(earlier));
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
