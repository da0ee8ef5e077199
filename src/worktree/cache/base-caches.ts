import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debug } from "../../base/debug.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { runGit } from "../../base/git/run.ts";
import { readJson } from "../files.ts";
import { MAX_AGE_MS } from "./entries.ts";

// Only a run on HEAD saves its downloads and builds. Every other run starts from a private copy, and saves nothing.

/** One saved set of caches. */
export interface SavedCaches {
  /** The HEAD whose run saved it. */
  commit: string;
  /** When the first of the sets that led to it was saved. */
  saved_at: number;
}

/** Where the sets of one key are kept: on this machine, or with a container engine. */
export interface CacheStorage<Saved extends SavedCaches = SavedCaches> {
  /** The only slot's folder that the sets serve, if they do not serve all. */
  slot?: string;
  /** The most recently used first. */
  list(): Saved[];
  restore(saved: Saved): Promise<boolean>;
  /** Whether the run has made anything that is worth saving. */
  hasGrown(): Promise<boolean>;
  save(about: SavedCaches): Promise<void>;
  forget(saved: Saved): void;
}

/** A fault of these caches never fails a run. */
export interface BaseCaches<Saved> {
  /** Call it before any step that uses them. Gives the set that was restored. */
  restore(): Promise<Saved | undefined>;
  /** Call it after the last step. */
  finish(): Promise<void>;
}

const SET_KINDS = ["home", "build"] as const;

type SetKind = (typeof SET_KINDS)[number];

export interface CacheUse {
  store: PrivateStore;
  /** Of the profile and of all else that decides what its steps download. */
  key: string;
  commit: string;
  fresh?: boolean;
  /** The run may leave out some of the profile's checks. */
  isPartial?: boolean;
}

/** So that a visit to another branch does not cost the first its downloads. */
const OTHER_SETS = 1;

const baseRunSchema = z.object({
  key: z.string(),
  head: z.string(),
  is_done: z.boolean(),
  at: z.number(),
  slot: z.string().optional(),
});

type BaseRun = z.infer<typeof baseRunSchema>;

function baseRunFile(home: string, kind: SetKind): string {
  return join(home, `base-run-${kind}.json`);
}

/** They go with the caches when those are collected. */
export function baseRunFiles(home: string): string[] {
  return SET_KINDS.map((kind) => baseRunFile(home, kind));
}

function baseRunOf(store: PrivateStore, key: string, kind: SetKind): BaseRun | undefined {
  const noted = readJson(baseRunFile(store.home, kind), baseRunSchema);
  if (noted?.key !== key || noted.head !== store.repository.head) return undefined;
  const isLost = noted.slot !== undefined && !existsSync(noted.slot);
  return !isLost && Date.now() - noted.at < MAX_AGE_MS ? noted : undefined;
}

function noteBaseRun(
  { home, repository: { head } }: PrivateStore,
  kind: SetKind,
  run: Omit<BaseRun, "head" | "at">,
): void {
  writeFileSync(baseRunFile(home, kind), JSON.stringify({ ...run, head, at: Date.now() }));
}

function wantedKinds(store: PrivateStore, key: string): SetKind[] {
  return SET_KINDS.filter((kind) => baseRunOf(store, key, kind)?.is_done === false);
}

/** Whether a proposal's run has downloaded or built what a run on HEAD might save for the next. */
export function wantsBaseRun(store: PrivateStore, key: string): boolean {
  return wantedKinds(store, key).length > 0;
}

/** Whatever the run on this HEAD has not saved is wanted no longer. */
export function settleBaseRun(store: PrivateStore, key: string): void {
  for (const kind of wantedKinds(store, key)) noteBaseRun(store, kind, { key, is_done: true });
}

/** Code that was HEAD on another branch, such as a stranger's under review, gets no say in this one's verdicts. */
export async function findInherited<Saved extends SavedCaches>(
  { repository }: PrivateStore,
  sets: readonly Saved[],
): Promise<Saved | undefined> {
  const { head, root } = repository;
  for (const saved of head === null ? [] : sets) {
    if (saved.commit === head) return saved;
    const asked = runGit({ cwd: root }, ["merge-base", "--is-ancestor", saved.commit, head ?? ""]);
    if (await asked.then(Boolean, () => false)) return saved;
  }
  return undefined;
}

export function baseCaches<Saved extends SavedCaches>(
  { store, key, commit, fresh, isPartial }: CacheUse,
  kind: SetKind,
  storage: CacheStorage<Saved>,
): BaseCaches<Saved> {
  const { head } = store.repository;
  let inherited: Saved | undefined;
  let restored: Saved | undefined;
  const note = (is_done: boolean): void => noteBaseRun(store, kind, { key, is_done, slot: storage.slot });

  async function restore(): Promise<Saved | undefined> {
    inherited = await findInherited(store, storage.list());
    if (inherited && !fresh && (await storage.restore(inherited))) restored = inherited;
    return restored;
  }

  async function finish(): Promise<void> {
    if (commit !== head) {
      const isSettled = inherited?.commit === head || baseRunOf(store, key, kind) !== undefined;
      if (!isSettled && (await storage.hasGrown())) note(false);
      return;
    }
    // The further runs behind findings come here again and again, and each leaves a little more.
    if (restored?.commit === head && isPartial) return;
    // Each of cargo's commands builds the dependencies in its own way, so only a run of all the checks has them all.
    if (kind === "build" && isPartial) return;
    if (!(await storage.hasGrown())) return note(true);
    const others = storage.list().filter((saved) => saved.saved_at !== inherited?.saved_at);
    try {
      await storage.save({ commit, saved_at: restored?.saved_at ?? Date.now() });
    } finally {
      note(true);
      for (const saved of [...(inherited ? [inherited] : []), ...others.slice(OTHER_SETS)])
        storage.forget(saved);
    }
  }

  const passOver = (error: unknown): undefined => {
    debug("The base's caches were passed over", error);
  };
  return { restore: () => restore().catch(passOver), finish: () => finish().catch(passOver) };
}
