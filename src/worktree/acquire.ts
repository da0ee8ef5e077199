import { fillSlot, type FileTimes, type Lease, type WorktreeRequest } from "./lease.ts";
import { giveBack, takeFromPool } from "./pool/pool.ts";
import { recycle } from "./pool/recycle.ts";
import { provide } from "./provide.ts";
import { WorktreeUnavailable } from "./unavailable.ts";
import { handOut, type Worktree } from "./worktree.ts";

export { WorktreeUnavailable, type Worktree };

export interface PooledWorktree extends Worktree {
  /** For the caches. */
  lease: Lease;
}

/** A worktree that is equal to a new one of `commit`, with an empty temp folder. Throws as `provide` does. */
export function acquireWorktree(request: WorktreeRequest & FileTimes): Promise<PooledWorktree> {
  return provide(
    request,
    () => (request.fresh ? undefined : takeFromPool(request.store.home, request.settings)),
    async (slot, signal, record) => {
      const used = record && recycle(slot, record);
      const lease = await fillSlot(slot, { ...request, signal, used });
      return { ...handOut(lease, (changed) => giveBack(lease, record, changed)), lease };
    },
  );
}
