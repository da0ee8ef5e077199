import { existsSync } from "node:fs";
import { debug } from "../../base/debug.ts";
import { changes } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import { findProposal } from "../../base/db/proposals.ts";
import type { Instance } from "../../sandbox/environment.ts";
import { LiveSandbox, type Guest } from "./sandbox.ts";
import { stopServices } from "./services.ts";

// What a resident runner keeps from one command to the next. It serves one repository.

interface Occupied {
  sandbox: LiveSandbox;
  change: string | undefined;
  /** The change's revision when it was last looked at. */
  revision: string | undefined;
  isFollowing?: boolean;
}

interface Opened {
  instance: Promise<Instance>;
  /** Of all that it was set up from. */
  identity: string;
  usedAt: number;
}

/** How long a sandbox waits for its next command. */
export const IDLE_MS = 10 * 60 * 1000;

const occupied = new Map<string, Occupied>();
/** By the path of the worktree. */
const opened = new Map<string, Opened>();

function revisionOf(db: Database, change: string | undefined): string | undefined {
  return change && changes.first(db, { id: change })?.current_id;
}

/** Commands that run under different settings share nothing. */
export function sandboxFor(db: Database, change: string | undefined, settings: object): LiveSandbox {
  const key = JSON.stringify([change, settings]);
  const found = occupied.get(key) ?? { sandbox: new LiveSandbox(), change, revision: undefined };
  // The command brings its own commit, which may be an earlier revision's.
  occupied.set(key, Object.assign(found, { revision: revisionOf(db, change) }));
  return found.sandbox;
}

export function guestsElsewhere(sandbox: LiveSandbox): Guest[] {
  return [...occupied.values()].flatMap((each) => (each.sandbox === sandbox ? [] : [...each.sandbox.guests]));
}

/** The instance round a worktree in which nothing runs. The last one is used again while its identity is the same. */
export async function instanceAt(
  path: string,
  identity: string,
  open: () => Promise<Instance>,
): Promise<Instance> {
  for (const [other, each] of opened) {
    if (other === path ? each.identity !== identity : !existsSync(other)) await closeInstance(other);
  }
  const found = opened.get(path) ?? { instance: open(), identity, usedAt: 0 };
  opened.set(path, Object.assign(found, { usedAt: Date.now() }));
  found.instance.catch(() => opened.delete(path));
  return found.instance;
}

export async function closeInstance(path: string): Promise<void> {
  const found = opened.get(path);
  opened.delete(path);
  try {
    const instance = await found?.instance;
    if (instance) await stopServices(instance);
    await instance?.[Symbol.asyncDispose]();
  } catch (error) {
    debug("A sandbox was not closed", error);
  }
}

function vacate(sandbox: LiveSandbox): Promise<void> {
  return sandbox.vacate().catch((error: unknown) => debug("A sandbox's services were not ended", error));
}

/** Frees the worktrees that only services hold, so that another change can take one over with its install. */
export async function vacateIdle(except?: LiveSandbox): Promise<void> {
  const idle = [...occupied.values()].filter(({ sandbox }) => sandbox !== except && sandbox.isIdle);
  await Promise.all(idle.map(({ sandbox }) => vacate(sandbox)));
}

export async function closeInstances(): Promise<void> {
  await vacateIdle();
  await Promise.all([...opened.keys()].map(closeInstance));
}

/** Brings new revisions to running commands, and closes the sandboxes that have been idle for long. */
export function keepHouse(db: Database): void {
  for (const [key, each] of occupied) {
    const { isIdle, path, leftAt } = each.sandbox;
    if (!isIdle) followRevision(db, each);
    else if (path === undefined) occupied.delete(key);
    else if (Date.now() - leftAt > IDLE_MS || !existsSync(path)) void vacate(each.sandbox);
  }
  const inUse = [...occupied.values()].map(({ sandbox }) => sandbox.path);
  for (const [path, each] of opened) {
    if (inUse.includes(path)) each.usedAt = Date.now();
    else if (Date.now() - each.usedAt > IDLE_MS || !existsSync(path)) void closeInstance(path);
  }
}

function followRevision(db: Database, each: Occupied): void {
  const revision = each.isFollowing ? undefined : revisionOf(db, each.change);
  const proposal = revision && revision !== each.revision ? findProposal(db, revision) : undefined;
  if (!proposal) return;
  each.isFollowing = true;
  void each.sandbox
    .follow(proposal.candidate)
    // The change's next command meets the same obstacle, and reports it.
    .catch((error: unknown) => (debug("A revision did not reach the running commands", error), true))
    .then((isDone) => Object.assign(each, { isFollowing: false }, isDone && { revision }));
}
