import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { identify } from "../../src/base/process/identity.ts";
import { until } from "./gate.ts";

const PRELOAD = new URL("faults.mjs", import.meta.url).href;

/** A second server on the site that meets `fault`: `{effect, match?, nth?}`. See faults.mjs. */
export async function startVictim(site, fault) {
  const marker = join(site.home, "fault-reached");
  rmSync(marker, { force: true });
  const env = {
    NODE_OPTIONS: `--import ${PRELOAD}`,
    FAULT: JSON.stringify({ root: site.repo.root, marker, ...fault }),
  };
  const victim = await site.connect({ env });
  return { ...victim, reached: () => existsSync(marker) && readFileSync(marker, "utf8") };
}

/** Runs `act` on a server that is killed at the fault. Gives the step's label, or false if the call ended first. */
export async function crash(site, fault, act) {
  const victim = await startVictim(site, { effect: "SIGKILL", ...fault });
  const failure = await act(victim).then(
    () => undefined,
    (error) => error,
  );
  if (!victim.reached() && failure) throw failure;
  await victim.client.close();
  await until(() => identify(victim.pid) === undefined);
  return victim.reached();
}

/** Runs `act` on a server that is stopped at the fault, while `meanwhile` runs. Gives the result of `act`. */
export async function interleave(site, fault, act, meanwhile) {
  const victim = await startVictim(site, { effect: "SIGSTOP", ...fault });
  const outcome = act(victim);
  await until(() => victim.reached());
  try {
    await meanwhile();
  } finally {
    // The marker is written just before the stop, so one signal could come too early.
    const resume = setInterval(() => process.kill(victim.pid, "SIGCONT"), 20);
    await outcome.finally(() => clearInterval(resume));
  }
  return outcome;
}

export function expectNoLeftovers(repo) {
  expect(Object.keys(repo.fingerprint()).filter((path) => /patchgate|\.lock$|tmp_/.test(path))).toEqual([]);
}

/** The fingerprint of everything outside `.git`. */
export function checkoutOf(repo) {
  return Object.fromEntries(
    Object.entries(repo.fingerprint()).filter(([path]) => !/^\.git\b(?!\w)/.test(path)),
  );
}
