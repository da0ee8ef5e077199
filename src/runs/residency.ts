import { once } from "node:events";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { debug } from "../base/debug.ts";
import type { Database } from "../base/db/database.ts";
import { unfinishedRuns } from "../base/db/runs.ts";
import { currentProcess } from "../base/process/identity.ts";
import { markLost } from "./reap.ts";
import { DELIVERY_MS, removeSocket, residentFile, residentIn, socketOf, type Delivery } from "./resident.ts";

interface Duties {
  /** Settles when the run has ended. */
  host: (delivery: Delivery) => Promise<void>;
  /** Called several times a second, while the database can be read. */
  keepHouse: () => void;
  idleMs: number;
}

const TICK_MS = 200;

const NOT_DELIVERED = {
  code: "EXECUTOR_FAILED",
  message: "The process that started the command ended before it had handed it over.",
  hint: "The repository is untouched. Start again.",
  details: {},
} as const;

/** A resident runner's whole life. It ends once it has no run, and has been idle for long, replaced or told to. */
export async function reside(db: Database, root: string, { host, keepHouse, idleMs }: Duties): Promise<void> {
  const { stateDir } = db;
  const self = currentProcess();
  const file = residentFile(stateDir, root);
  const hosted = new Set<string>();
  let busyAt = Date.now();
  let isTold = false;
  process.on("SIGTERM", () => (isTold = true)).setMaxListeners(0);

  async function take(delivery: Delivery): Promise<void> {
    hosted.add(delivery.runId);
    try {
      await host(delivery);
    } finally {
      hosted.delete(delivery.runId);
      busyAt = Date.now();
    }
  }
  using socket = socketOf(stateDir, self);
  const server = createServer((caller) => {
    json(caller)
      .then((delivery) => take(delivery as Delivery))
      .catch((error: unknown) => debug("A command was not taken", error));
  });
  await once(server.listen(socket.path), "listening");
  if (process.platform !== "win32") chmodSync(socket.path, 0o600);

  /** Whether no run is on its way here. Once that is so, it stays so if the resident is `leaving`. */
  const isFree = (leaving: boolean): boolean =>
    db.transaction(() => {
      const awaited = unfinishedRuns(db).filter(({ id, runner }) => runner === self && !hosted.has(id));
      const isOverdue = Date.now() - Math.max(awaitedSince, busyAt) > DELIVERY_MS;
      for (const run of isOverdue ? awaited : []) markLost(db, run, NOT_DELIVERED);
      if (awaited.length === 0 || isOverdue) awaitedSince = Date.now();
      if (leaving && awaited.length === 0 && residentIn(file)?.id === self) rmSync(file);
      return awaited.length === 0;
    });
  let awaitedSince = Date.now();
  let checkedAt = Date.now();
  // The transaction that names this resident is over once the first of ours begins.
  db.transaction(() => undefined);
  while (existsSync(stateDir)) {
    await sleep(TICK_MS);
    const leaving =
      hosted.size === 0 && (isTold || Date.now() - busyAt > idleMs || residentIn(file)?.id !== self);
    try {
      if (!db.isFree("read")) continue;
      keepHouse();
      if (!leaving && Date.now() - checkedAt < DELIVERY_MS / 4) continue;
      checkedAt = Date.now();
      if (db.isFree("write") && isFree(leaving) && leaving) break;
    } catch (error) {
      debug("The resident runner could not read the database", error);
      if (leaving) break;
    }
  }
  server.close();
  removeSocket(stateDir, self);
}
