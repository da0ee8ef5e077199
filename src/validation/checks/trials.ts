import type { Trial } from "../../base/schemas/checks.ts";
import type { RunRequest } from "../run-profile.ts";
import type { TreeChange } from "./change.ts";
import { mixTree, type Mixture } from "./mixed-tree.ts";
import type { TrialStore } from "./trial-store.ts";
import { NoResult, OUT_OF_TIME, runTrial, type Budget, type TrialPlan } from "./trial.ts";

export interface Order extends Omit<TrialPlan, "commit"> {
  /** What it is likely to take. It is not started with less time left. */
  expectedMs?: number;
  /** Whether a stored trial will do. Only the base's are stored. */
  accepts?: (trial: Trial) => boolean;
  fresh?: boolean;
}

/** Runs the profile on the trees that can be mixed from one change, within one budget. */
export class Trials {
  readonly #request: RunRequest;
  readonly #change: TreeChange;
  readonly #store: TrialStore;
  readonly #budget: Budget;

  constructor(request: RunRequest, change: TreeChange, store: TrialStore, budget: Budget) {
    this.#request = request;
    this.#change = change;
    this.#store = store;
    this.#budget = budget;
  }

  /** Throws `NoResult`. */
  async run(mixture: Mixture, { expectedMs = 0, accepts, fresh = false, ...plan }: Order): Promise<Trial> {
    const { start, commit: proposal } = this.#change;
    const mixed = await mixTree(this.#change, mixture);
    const stored = accepts && this.#store.get(mixed.tree);
    if (stored && accepts(stored)) return stored;
    if (this.#budget.ms <= expectedMs) throw new NoResult(OUT_OF_TIME);
    // A tree that is not mixed runs as the commit that it is, with its own history.
    const isPure = mixture.code === mixture.tests && !mixture.without?.length;
    const commit = (isPure && (mixture.code === "old" ? start : proposal)) || mixed.commit;
    // A rerun has just made the proposal's worktree and cache anew, and the base's are still to be.
    const trial = await runTrial(
      { ...this.#request, fresh: fresh || (accepts && this.#request.fresh) },
      { ...plan, commit },
      this.#budget,
    );
    if (accepts && trial.failed_preparation === undefined) this.#store.put(mixed.tree, trial);
    return trial;
  }

  /** For a comparison of tests, to which a failed preparation is no answer. */
  async runTests(mixture: Mixture, order: Order): Promise<Trial> {
    const trial = await this.run(mixture, order);
    if (trial.failed_preparation === undefined) return trial;
    throw new NoResult(`preparation failed at step ${JSON.stringify(trial.failed_preparation)}`);
  }
}

export const BASE: Mixture = { code: "old", tests: "old" };
export const PROPOSAL: Mixture = { code: "new", tests: "new" };
