import { hash } from "node:crypto";
import type { PrivateStore } from "../base/git/private-store.ts";
import { profileDigest, type Profile, type Step } from "../base/schemas/profile.ts";
import type { Instance } from "../sandbox/environment.ts";
import { environmentFacts } from "../sandbox/identity.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";
import {
  baseCaches,
  findInherited,
  type CacheStorage,
  type CacheUse,
  type SavedCaches,
} from "../worktree/cache/base-caches.ts";
import { cargoBuilds } from "../worktree/cache/cargo-builds.ts";
import { compilesWithCargo } from "../worktree/cache/cargo-target.ts";
import { FORGET_PROJECT } from "../worktree/cache/home-folders.ts";
import { hostCaches, seedHome, type SavedSet } from "../worktree/cache/host-caches.ts";
import type { Lease } from "../worktree/lease.ts";
import { outputOf } from "./program-output.ts";
import { holdsDownloads, isDownloadStep, sameDependencies } from "./same-dependencies.ts";

interface Circumstances {
  stateDir: string;
  sandbox: SandboxSettings;
  profile: Profile;
}

/** A chat model can write a profile, so what one profile's steps leave reaches no other's. */
export function cachesKey({ stateDir, sandbox, profile }: Circumstances): string {
  const facts = [profileDigest(profile), environmentFacts(sandbox, stateDir), sandbox.sandbox_allow?.env];
  return hash("sha256", JSON.stringify(facts)).slice(0, 32);
}

/** The downloads and builds that a validation starts from. */
export interface RunCaches {
  /** Call it before any step. */
  restore(): Promise<void>;
  /** Whether the step only downloads, and has downloaded all of that before. */
  hasDownloadsOf(step: Step): boolean;
  /** Call it before each step that runs on the whole tree. */
  restoreFor(step: Step): Promise<void>;
  /** Call it after the last step. */
  finish(): Promise<void>;
}

export function openBaseCaches(
  run: Circumstances & Omit<CacheUse, "key">,
  lease: Lease,
  instance: Instance,
): RunCaches | undefined {
  if (lease.settings.cache_max_mb === 0) return undefined;
  const use = { ...run, key: cachesKey(run) };
  const { preparation, validation } = run.profile;
  const downloads = preparation.some(isDownloadStep);
  const compiles = [...preparation, ...validation].some(({ argv }) => compilesWithCargo(argv));
  if (!instance.storage && (downloads || compiles)) return withDependencies(use, lease, instance, downloads);
  const storage: CacheStorage = instance.storage?.caches(use.key) ?? hostCaches(lease, use);
  const home = baseCaches(use, "home", withoutProject(storage, instance));
  return {
    async restore() {
      await home.restore();
    },
    hasDownloadsOf: () => false,
    restoreFor: async () => undefined,
    finish: () => home.finish(),
  };
}

/** On this machine, Go's downloads and cargo's downloads and builds also stand for the work that made them. */
function withDependencies(
  use: Circumstances & CacheUse,
  lease: Lease,
  instance: Instance,
  downloads: boolean,
): RunCaches {
  const { inputs, fits } = sameDependencies(use, lease);
  const host = hostCaches(lease, { ...use, inputs });
  let complete: SavedSet | undefined;
  const hasGrown = async (): Promise<boolean> => (downloads && !complete) || host.hasGrown();
  const home = baseCaches(use, "home", withoutProject({ ...host, hasGrown }, instance));
  const builds = baseCaches(use, "build", cargoBuilds(lease, { ...use, inputs }, fits));
  let building: Promise<unknown> | undefined;
  return {
    async restore() {
      const restored = await home.restore();
      if (restored && downloads && (await fits(restored))) complete = restored;
    },
    hasDownloadsOf: (step) => complete !== undefined && holdsDownloads(complete, step, lease.root),
    async restoreFor({ argv }) {
      if (compilesWithCargo(argv)) await (building ??= builds.restore());
    },
    async finish() {
      await home.finish();
      if (building) await builds.finish();
    },
  };
}

function withoutProject<Saved extends SavedCaches>(
  storage: CacheStorage<Saved>,
  instance: Instance,
): CacheStorage<Saved> {
  return { ...storage, save: (about) => forgetProject(instance).then(() => storage.save(about)) };
}

/** It runs in the sandbox, because steps may have left links in the home. */
async function forgetProject(instance: Instance): Promise<void> {
  const program = await instance.start(["sh", "-ec", FORGET_PROJECT, "sh", instance.home], {
    network: false,
  });
  const { code, printed } = await outputOf(program);
  if (code !== 0) throw new Error(`The caches were not cleaned: ${printed.join("")}`);
}

/** Gives a warm worktree a copy of the same downloads and builds, where it has none of its own. */
export async function seedWarmCaches(
  circumstances: Circumstances & { store: PrivateStore },
  lease: Lease,
  instance: Instance,
): Promise<void> {
  const key = cachesKey(circumstances);
  const storage = instance.storage?.caches(key);
  if (!storage) return seedHome(lease, key);
  const saved = await findInherited(circumstances.store, storage.list());
  if (saved) await storage.restore(saved);
}
