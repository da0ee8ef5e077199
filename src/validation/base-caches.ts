import { hash } from "node:crypto";
import type { PrivateStore } from "../base/git/private-store.ts";
import { profileDigest, type Profile } from "../base/schemas/profile.ts";
import type { Instance } from "../sandbox/environment.ts";
import { environmentFacts } from "../sandbox/identity.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";
import { baseCaches, findInherited, type BaseCaches, type CacheUse } from "../worktree/cache/base-caches.ts";
import { FORGET_PROJECT } from "../worktree/cache/home-folders.ts";
import { hostCaches, seedHome } from "../worktree/cache/host-caches.ts";
import type { Lease } from "../worktree/lease.ts";
import { outputOf } from "./program-output.ts";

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
export function openBaseCaches(
  run: Circumstances & Omit<CacheUse, "key">,
  lease: Lease,
  instance: Instance,
): BaseCaches | undefined {
  if (lease.settings.cache_max_mb === 0) return undefined;
  const key = cachesKey(run);
  const storage = instance.storage?.caches(key) ?? hostCaches(lease, key);
  return baseCaches({ ...run, key }, storage, () => forgetProject(instance));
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
