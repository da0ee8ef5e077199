import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { gitFields } from "../../base/git/run.ts";
import { recordsOf } from "../checkout/checkout.ts";
import { trackedFiles } from "../checkout/listing.ts";
import type { CheckoutRules } from "../checkout/source.ts";
import { freeBytes, inspect } from "../files.ts";
import type { Lease } from "../lease.ts";
import { inputMatcher, isPlainInstall } from "../manifests.ts";
import { literalPattern } from "../pathspecs.ts";
import { collectWorktrees } from "../pool/collect.ts";
import type { PreparationSpec } from "../preparation.ts";
import { handOut, type Worktree } from "../worktree.ts";
import { keepWarm } from "./keep.ts";
import { remember, type Memory } from "./memory.ts";
import type { WarmRecord } from "./record.ts";
import { captureShared, moveShared, removeShared } from "./shared.ts";
import { surveyWorktree, type Survey } from "./survey.ts";

interface Start {
  change: string | undefined;
  /** How its last use left it. */
  record: WarmRecord | undefined;
  preparation: PreparationSpec | undefined;
  /** The tracked files that have been written since. */
  rewritten: readonly string[];
}

/** Tools check these against the source before they use them, or never read them back. */
const HARMLESS_OUTPUT =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.?coverage|\.nyc_output|\.eslintcache)\/?$|\.(log|png|jpe?g)$/;

/** A worktree that the commands of one change share. Its methods must not overlap. */
export class WarmWorktree {
  #memory: Memory;
  readonly #change: string | undefined;
  readonly #freeAtFirst: number;
  #size: WarmRecord["size"] | undefined;
  #builtFrom: string | undefined;
  #preparation: PreparationSpec | undefined;
  #prepared: string | null;
  #made: string[];
  #isClean = false;

  constructor(memory: Memory, { change, record, preparation, rewritten }: Start) {
    this.#memory = memory;
    this.#change = change;
    this.#freeAtFirst = freeBytes(memory.lease.slot.folder);
    this.#size = record?.size;
    this.#builtFrom = record?.change === change ? record?.built_from : undefined;
    this.#prepared = record?.prepared ?? null;
    this.#made = record?.made ?? [];
    this.#expect(preparation, rewritten);
  }

  /** As it is now. Only `release` here gives it back. */
  get files(): Omit<Worktree, "release"> {
    return handOut(this.#memory.lease, () => this.release());
  }

  get commit(): string | null {
    return this.#memory.lease.top.commit;
  }

  get path(): string {
    return this.#memory.lease.root;
  }

  get rules(): CheckoutRules {
    return this.#memory.source;
  }

  /** The untracked files and folders that preparation made. */
  get made(): readonly string[] {
    return this.#made;
  }

  get needsPreparation(): boolean {
    return this.#preparation !== undefined && this.#prepared === null;
  }

  #expect(preparation: PreparationSpec | undefined, rewritten: readonly string[]): void {
    const present = this.#made.filter((path) => inspect(join(this.#memory.lease.root, path)));
    const holds =
      preparation?.digest === this.#prepared &&
      present.length === this.#made.length &&
      !rewritten.some(inputMatcher(preparation));
    if (!holds) this.#prepared = null;
    this.#preparation = preparation;
    this.#made = present;
  }

  /**
   * Calls `run` if preparation is needed, and remembers it if that gives true. False if it gave false. `isLost` says
   * that the results lay elsewhere, and are gone.
   */
  async prepare(run: (lease: Lease) => Promise<boolean>, isLost = false): Promise<boolean> {
    const { lease } = this.#memory;
    const preparation = this.#preparation;
    if (isLost) this.#prepared = null;
    if (preparation === undefined || this.#prepared !== null) return true;
    this.#size = undefined;
    if (!isPlainInstall(lease.root, await trackedFiles(lease), preparation)) this.#builtFrom = this.#change;
    const before = new Set(await this.#untracked());
    if (!(await run(lease))) return false;
    const added = (await this.#untracked()).filter((path) => !before.has(path));
    const patterns = added.map((path) => `${literalPattern(path)}\n`);
    appendFileSync(join(lease.top.git.gitDir, "info", "exclude"), patterns.join(""));
    this.#made = [...this.#made.filter((path) => inspect(join(lease.root, path))), ...added];
    this.#prepared = preparation.digest;
    return true;
  }

  /** The outermost untracked files and folders, whether ignored or not. */
  async #untracked(): Promise<string[]> {
    const entries = await gitFields(this.#memory.lease.top.git, [
      "ls-files",
      "-z",
      "--others",
      "--directory",
    ]);
    return entries.map((entry) => entry.replace(/\/$/, ""));
  }

  /** Brings the tracked files to a commit while programs run among them. */
  async moveTo(commit: string, preparation: PreparationSpec | undefined, signal: AbortSignal): Promise<void> {
    const { lease } = this.#memory;
    const { top, rewritten } = await moveShared(lease, commit, signal);
    this.#memory = { ...this.#memory, lease: { ...lease, top }, ignored: new Set() };
    this.#expect(preparation ?? this.#preparation, rewritten);
  }

  /** Removes the new files that git does not ignore, while programs may run. */
  async removeAdded(): Promise<void> {
    const { added } = await this.survey(false);
    if (added.length > 0) await removeShared(this.#memory.lease, added);
  }

  /** `isLast` says that no program runs any more, or will before the release. */
  async survey(isLast: boolean): Promise<Survey> {
    const { lease, ignored } = this.#memory;
    if (!lease.isInPlace()) throw new Error(`The run removed or replaced its worktree, ${lease.root}.`);
    const survey = await surveyWorktree(lease, this.#made, ignored);
    if (survey.outputs.some((path) => !HARMLESS_OUTPUT.test(path))) this.#builtFrom = this.#change;
    this.#isClean = isLast && survey.isClean;
    return survey;
  }

  /** Writes the commit's tree, with only these paths as they are now, while programs may run. */
  capturePaths(paths: readonly string[]): Promise<string> {
    return captureShared(this.#memory.lease, paths);
  }

  /** Keeps it for the next command, or removes it. Throws when it can do neither. */
  async release(): Promise<void> {
    const { lease } = this.#memory;
    const growth = Math.max(0, this.#freeAtFirst - freeBytes(lease.slot.folder));
    const contents = {
      change: this.#change,
      built_from: this.#builtFrom,
      checkouts: recordsOf(lease.top),
      copied: lease.copied,
      made: this.#made,
      prepared: this.#prepared,
      released_at: Date.now(),
    };
    await keepWarm(lease, contents, this.#size && { ...this.#size, bytes: this.#size.bytes + growth });
    if (this.#isClean) remember(this.#memory, contents.released_at);
    await collectWorktrees(lease.store.home, { idle: false });
  }
}
