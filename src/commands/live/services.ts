import type { Profile } from "../../base/schemas/profile.ts";
import type { Instance } from "../../sandbox/environment.ts";
import { timeLimit } from "../../validation/sequence.ts";
import { Services } from "../../validation/services/services.ts";

// A live sandbox keeps its services, and so their data, from one command to the next.

const kept = new WeakMap<Instance, { services: Services; identity: string }>();

type Means = Omit<ConstructorParameters<typeof Services>[1], "onChild">;

/** Starts the profile's services unless they run. Gives the reason if they do not, which stops no command. */
export async function ensureServices(profile: Profile | null, means: Means): Promise<string | undefined> {
  const { instance } = means;
  const identity = JSON.stringify(profile?.services ?? []);
  const running = kept.get(instance);
  if (running?.identity === identity && !(await running.services.failure())) return undefined;
  await stopServices(instance);
  if (!profile?.services) return undefined;
  // The services outlast this command, so its run does not adopt them.
  const services = new Services(profile.services, { ...means, onChild: () => undefined });
  kept.set(instance, { services, identity });
  const outcome = await services.start(timeLimit({}, profile));
  if (outcome.status === "PASS") return undefined;
  await stopServices(instance);
  return outcome.detail;
}

export async function stopServices(instance: Instance): Promise<void> {
  const running = kept.get(instance);
  kept.delete(instance);
  await running?.services[Symbol.asyncDispose]();
}

/** A container's services can reach only its copy of the worktree. */
export function hasServicesAmongFiles(instance: Instance): boolean {
  return kept.has(instance) && instance.warm === undefined;
}
