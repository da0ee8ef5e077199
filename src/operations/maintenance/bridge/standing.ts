import type { Objects } from "../../../base/git/objects.ts";
import type { PrivateStore } from "../../../base/git/private-store.ts";
import type { Footprint } from "../../../base/db/footprints.ts";
import type { Proposal } from "../../../base/db/proposals.ts";
import { findHandCommit } from "../../../changes/proposals/hand-commits.ts";
import { differingPaths } from "../../../changes/writes/disk.ts";
import { reconstructFiles } from "../../../changes/writes/footprint.ts";
import { targetsCommitted } from "../../../changes/writes/history.ts";
import { readProposalTargets } from "../../../changes/writes/targets.ts";
import type { ProposalRecord } from "./records.ts";

interface Standing extends Pick<Proposal, "state"> {
  committed?: Proposal["committed"];
  footprint?: Footprint;
  /** Of a write that was cut off and is neither whole nor undone: the files that differ from the base. */
  unsettled?: string[];
}

/** Engineering Bridge records neither a commit nor a restore, so the repository is asked where a proposal stands. */
export async function findStanding(
  store: PrivateStore,
  objects: Objects,
  proposal: Pick<Proposal, "task_id" | "base" | "snapshot" | "files" | "steps">,
  recorded: ProposalRecord["state"],
): Promise<Standing> {
  if (recorded === "proposed") return { state: "proposed" };
  const { repository } = store;
  const disk = readProposalTargets(repository, proposal.files);
  const awayFrom = (side: "before" | "after"): Promise<string[]> =>
    differingPaths(
      repository,
      disk,
      proposal.files.map((file) => ({ path: file.path, oid: file[side] })),
    );

  if (!(await targetsCommitted(objects, repository, proposal)) && (await awayFrom("after")).length === 0) {
    const files = await reconstructFiles(store, proposal.files, disk);
    return { state: "applied", footprint: { task_id: proposal.task_id, files, folders: [] } };
  }
  const committed = await findHandCommit(repository, objects, proposal, ["--branches"]);
  if (committed) return { state: "committed", committed };
  const changed = await awayFrom("before");
  if (recorded === "applied") return { state: changed.length === 0 ? "reverted" : "applied" };
  return { state: "proposed", unsettled: changed.length > 0 ? changed : undefined };
}
