import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { debug } from "../../base/debug.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { runGit } from "../../base/git/run.ts";
import { readJson } from "../files.ts";
import { MAX_AGE_MS } from "./entries.ts";

// Only a run on HEAD saves the caches of its home. Every other run starts from a private copy, and saves nothing.

/** One saved set of caches. */
export interface SavedCaches {
  /** The HEAD whose run saved it. */
  commit: string;
  /** When the first of the sets that led to it was saved. */
  saved_at: number;
}

/** Where the sets of one key are kept: on this machine, or with a container engine. */
export interface CacheStorage<Saved extends SavedCaches = SavedCaches> {
  /** The most recently used first. */
  list(): Saved[];
  restore(saved: Saved): Promise<boolean>;
  /** Whether the home's caches hold anything that was not restored. */
  hasGrown(): Promise<boolean>;
  save(about: SavedCaches): Promise<void>;
  forget(saved: Saved): void;
}

/** A fault of these caches never fails a run. */
export interface BaseCaches {
  /** Call it before any step. */
  restore(): Promise<void>;
  /** Call it after the last. */
  finish(): Promise<void>;
}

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

const baseRunSchema = z.object({ key: z.string(), head: z.string(), is_done: z.boolean(), at: z.number() });

/** It goes with the caches when they are collected. */
export function baseRunFile(home: string): string {
  return join(home, "base-run.json");
}

function baseRunOf(store: PrivateStore, key: string): z.infer<typeof baseRunSchema> | undefined {
  const noted = readJson(baseRunFile(store.home), baseRunSchema);
  const holds = noted?.key === key && noted.head === store.repository.head;
  return holds && Date.now() - noted.at < MAX_AGE_MS ? noted : undefined;
}

export function noteBaseRun(
  { home, repository: { head } }: PrivateStore,
  key: string,
  is_done: boolean,
): void {
  writeFileSync(baseRunFile(home), JSON.stringify({ key, head, is_done, at: Date.now() }));
}

/** Whether a proposal's run has downloaded or built what a run on HEAD might save for the next. */
export function wantsBaseRun(store: PrivateStore, key: string): boolean {
  return baseRunOf(store, key)?.is_done === false;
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

/** `forgetProject` runs `FORGET_PROJECT`. */
export function baseCaches(
  { store, key, commit, fresh, isPartial }: CacheUse,
  storage: CacheStorage,
  forgetProject: () => Promise<void>,
): BaseCaches {
  const { head } = store.repository;
  let inherited: SavedCaches | undefined;
  let restored: SavedCaches | undefined;
  const note = (isDone: boolean): void => noteBaseRun(store, key, isDone);

  async function restore(): Promise<void> {
    inherited = await findInherited(store, storage.list());
    if (inherited && !fresh && (await storage.restore(inherited))) restored = inherited;
  }

  async function finish(): Promise<void> {
    if (commit !== head) {
      const isSettled = inherited?.commit === head || baseRunOf(store, key) !== undefined;
      if (!isSettled && (await storage.hasGrown())) note(false);
      return;
    }
    // The further runs behind findings come here again and again, and each leaves a little more.
    if (restored?.commit === head && isPartial) return;
    if (!(await storage.hasGrown())) return note(true);
    const others = storage.list().filter((saved) => saved.saved_at !== inherited?.saved_at);
    try {
      await forgetProject();
      await storage.save({ commit, saved_at: restored?.saved_at ?? Date.now() });
    } finally {
      note(true);
      for (const saved of [...(inherited ? [inherited] : []), ...others.slice(OTHER_SETS)])
        storage.forget(saved);
    }
  }

  const quietly = (work: () => Promise<void>) => (): Promise<void> =>
    work().catch((error: unknown) => debug("The base's caches were passed over", error));
  return { restore: quietly(restore), finish: quietly(finish) };
}
