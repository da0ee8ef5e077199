import { debug } from "../../base/debug.ts";
import { PatchgateError, messageOf } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { pollUntil } from "../../base/poll.ts";
import type { Instance } from "../../sandbox/environment.ts";
import { collectWorktrees } from "../../worktree/pool/collect.ts";
import { acquireWarmWorktree, type WarmRequest } from "../../worktree/warm/acquire.ts";
import type { WarmWorktree } from "../../worktree/warm/warm-worktree.ts";
import { hasServicesAmongFiles, stopServices } from "./services.ts";

/** A command in a live sandbox. */
export interface Guest {
  taskId: string;
  /** What it changes becomes a proposal, so no file is reset while it runs. */
  proposes: boolean;
  /** When its program started. */
  startedAt?: number;
  /** Whether another command ran at the same time. */
  hadCompany?: boolean;
  /** Why tracked files were replaced while it ran: another revision arrived, or edits were reset for another command. */
  disturbedBy?: "revision" | "reset";
}

export interface Place {
  worktree: WarmWorktree;
  instance: Instance;
}

interface Entry extends WarmRequest {
  commit: string;
  signal: AbortSignal;
  /** Called before a worktree is looked for. */
  makeRoom(): Promise<void>;
  open(worktree: WarmWorktree): Promise<Instance>;
}

/**
 * A command that would disturb a younger one than this waits for it. One that runs longer is taken for a server or a
 * watcher, which expects files to change.
 */
const PATIENCE_MS = 5000;

function isYoung({ startedAt = Date.now() }: Guest): boolean {
  return Date.now() - startedAt < PATIENCE_MS;
}

/**
 * The worktree and the sandbox that the commands of one change share, for as long as any of them or a service runs.
 * A command can plant code in a service, so the worktree counts as in use until that has ended.
 */
export class LiveSandbox {
  readonly guests = new Set<Guest>();
  #place: Place | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  /** Commands take their places one by one, in the order in which they came. */
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  /** When the last command left. */
  leftAt = Date.now();

  get isIdle(): boolean {
    return this.guests.size === 0 && this.#waiting === 0;
  }

  get path(): string | undefined {
    return this.#place?.worktree.path;
  }

  /** All work on the worktree's files takes turns. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => undefined);
    return result;
  }

  /** Brings the files to the guest's commit, and runs `prepare` before any other command may start. Call `leave` afterwards, even if it throws. */
  enter<T>(guest: Guest, entry: Entry, prepare: (place: Place) => Promise<T>): Promise<T> {
    const { signal } = entry;
    const before = this.#queue;
    this.#waiting += 1;
    const entering = (async () => {
      await Promise.race([before, aborted(signal)]);
      await this.#giveWay(guest, entry);
      signal.throwIfAborted();
      return this.#inTurn(async () => {
        const others = [...this.guests];
        const place =
          this.#place && others.length > 0
            ? await this.#join(this.#place, entry)
            : ((await this.#resume(entry)) ?? (await this.#open(entry)));
        for (const each of others.length > 0 ? [guest, ...others] : []) each.hadCompany = true;
        this.guests.add(guest);
        return prepare(place);
      });
    })().finally(() => (this.#waiting -= 1));
    this.#queue = Promise.allSettled([before, entering]);
    return entering;
  }

  /** Waits for the young commands whose files this one would replace, or whose proposal it would get into. */
  async #giveWay(guest: Guest, { commit, signal }: Entry): Promise<void> {
    const young = (): Guest[] => [...this.guests].filter(isYoung);
    if (young().length === 0) return;
    const disturbsAll =
      guest.proposes ||
      this.#place?.worktree.commit !== commit ||
      (await this.#inTurn(() => this.#hasEdits()));
    await pollUntil(() => !young().some(({ proposes }) => disturbsAll || proposes), PATIENCE_MS, signal);
  }

  /** Whether a tracked file differs from the commit. If that cannot be told, resetting the files fails too, and says why. */
  async #hasEdits(): Promise<boolean> {
    try {
      await this.#place?.instance.warm?.collect();
      return Boolean((await this.#place?.worktree.files.changedPaths())?.length);
    } catch (error) {
      debug("The worktree's edits were not listed", error);
      return false;
    }
  }

  /** Takes up a place that only its services have held, and resets it as far as a worktree in use can be. */
  async #resume({ commit, fresh, preparation, signal }: Entry): Promise<Place | undefined> {
    const place = this.#place;
    try {
      if (place && !fresh) {
        await this.#move(place, commit, preparation?.(place.worktree.rules), signal);
        await place.worktree.removeAdded();
        return place;
      }
    } catch (error) {
      debug("The worktree was not reset beside its services", error);
    }
    await this.#giveUp();
    return undefined;
  }

  async #giveUp(): Promise<void> {
    const place = this.#place;
    this.#place = undefined;
    if (!place) return;
    if (hasServicesAmongFiles(place.instance)) await stopServices(place.instance);
    await release(place.worktree);
  }

  /** Ends the services and gives the worktree back, unless a command runs. */
  vacate(): Promise<void> {
    return this.#inTurn(async () => (this.guests.size === 0 ? this.#giveUp() : undefined));
  }

  async #open(entry: Entry): Promise<Place> {
    await entry.makeRoom();
    const worktree = await acquireWarmWorktree(entry);
    try {
      // The worktrees that `fresh` has given up go now, so that their containers go too.
      if (entry.fresh) await collectWorktrees(entry.store.home, { idle: false });
      return (this.#place = { worktree, instance: await entry.open(worktree) });
    } catch (error) {
      await release(worktree);
      throw error;
    }
  }

  async #join(place: Place, { commit, fresh, preparation, signal }: Entry): Promise<Place> {
    const { worktree } = place;
    const proposer = [...this.guests].find(({ proposes }) => proposes);
    if (fresh) throw this.#inUse("`fresh` would remove its files");
    if (proposer && worktree.commit !== commit)
      throw this.#inUse("other files would get into its proposal", proposer);
    if (proposer) return place;
    await this.#move(place, commit, preparation?.(worktree.rules), signal).catch((error: unknown) => {
      signal.throwIfAborted();
      throw this.#inUse(`these files cannot be brought in beside it (${messageOf(error)})`);
    });
    return place;
  }

  async #move({ worktree, instance }: Place, ...move: Parameters<WarmWorktree["moveTo"]>): Promise<void> {
    const cause = worktree.commit !== move[0] ? "revision" : (await this.#hasEdits()) ? "reset" : undefined;
    for (const guest of this.guests) guest.disturbedBy = cause ?? guest.disturbedBy;
    await worktree.moveTo(...move);
    await instance.warm?.refresh(worktree.files, true);
  }

  #inUse(reason: string, guest = [...this.guests][0]): PatchgateError {
    const task_id = guest?.taskId;
    return new PatchgateError(
      "INVALID_STATE_TRANSITION",
      `Command ${task_id} still runs in this worktree, and ${reason}.`,
      operationStep("control_task", { task_id, action: "interrupt" }, "stop it first"),
    );
  }

  /** Shows the running commands a new revision. False if that has to wait. */
  follow(commit: string): Promise<boolean> {
    return this.#inTurn(async () => {
      const place = this.#place;
      if (!place || this.isIdle || place.worktree.commit === commit) return true;
      const isBusy = (guest: Guest): boolean => guest.proposes || isYoung(guest);
      if (this.#waiting > 0 || [...this.guests].some(isBusy)) return false;
      await this.#move(place, commit, undefined, new AbortController().signal);
      return true;
    });
  }

  /** `look` sees what the guest has left. When nothing runs any more, the worktree is given back, warm. */
  leave<T>(guest: Guest, look?: (place: Place, isLast: boolean) => Promise<T>): Promise<T | undefined> {
    if (!this.guests.has(guest)) return Promise.resolve(undefined);
    return this.#inTurn(async () => {
      const place = this.#place;
      const isLast = this.guests.size === 1 && !(place && hasServicesAmongFiles(place.instance));
      try {
        return place && (await look?.(place, isLast));
      } finally {
        this.guests.delete(guest);
        this.leftAt = Date.now();
        if (isLast) await this.#giveUp();
      }
    });
  }
}

/** The outcome stands, and `patchgate gc` removes what stays. */
function release(worktree: WarmWorktree): Promise<void> {
  return worktree.release().catch((error: unknown) => debug("The warm worktree was not released", error));
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) =>
    signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve),
  );
}
