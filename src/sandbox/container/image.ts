import { join } from "node:path";
import * as z from "zod";
import { shellCommand } from "../../base/shell.ts";
import { readJson } from "../../worktree/files.ts";
import { EnvironmentFailure } from "../failure.ts";
import { containerSchema, type ContainerSettings, type SandboxSettings } from "../settings.ts";
import { askEngine, findEngine, unreachable } from "./engine.ts";
import { recordName, recordsFolder, writeContainerRecord } from "./records.ts";

// A tag can be moved to another image at any time, so keys hold the image's digest. Only the engine knows that, and
// a list of tasks cannot wait for it. So whoever is about to run or rely on a verdict asks, and notes the answer.

export const noteSchema = z.object({ container: containerSchema, digest: z.string().nullable() });

/** Short enough that a call which also waits for a run stays within its time. */
const LOOK_TIMEOUT_MS = 15_000;
const DIGEST = /^(?:sha256:)?([0-9a-f]{64})$/m;
const NO_SUCH_IMAGE = /no such image|image not known|failed to find image/i;

export function noteFile(stateDir: string, { image, engine, context }: ContainerSettings): string {
  return join(recordsFolder(stateDir, "images"), recordName([image, engine, context]));
}

/** The digest of the image's configuration, which names its content on every engine. Nothing is ever pulled. */
async function findImage(container: ContainerSettings): Promise<string> {
  const engine = findEngine(container);
  const args = ["image", "inspect", "--format={{.Id}}", container.image];
  const { ok, output, complaint } = await askEngine(engine, args, { timeout: LOOK_TIMEOUT_MS });
  const digest = DIGEST.exec(output)?.[1];
  if (ok && digest !== undefined) return `sha256:${digest}`;
  if (!NO_SUCH_IMAGE.test(complaint)) throw unreachable(engine, complaint);
  // While Docker Desktop sleeps, `inspect` denies images that `ls` lists. Without a tag, `ls` would list every one.
  const tagged = /[:@][^/]*$/.test(container.image) ? container.image : `${container.image}:latest`;
  const listing = ["image", "ls", "--no-trunc", "--quiet", tagged];
  const listed = DIGEST.exec((await askEngine(engine, listing, { timeout: LOOK_TIMEOUT_MS })).output)?.[1];
  if (listed !== undefined) return `sha256:${listed}`;
  throw new EnvironmentFailure(
    "container_unavailable",
    `${engine.label} has no image ${container.image}.`,
    `Build it, or fetch it with \`${engine.label} pull ${shellCommand([container.image])}\`.`,
  );
}

async function lookAndNote(stateDir: string, container: ContainerSettings): Promise<string | Error> {
  const found = await findImage(container).catch((error: Error) => error);
  const digest = typeof found === "string" ? found : null;
  const file = noteFile(stateDir, container);
  if (readJson(file, noteSchema)?.digest !== digest) writeContainerRecord(file, { container, digest });
  return found;
}

/** Brings keys up to date with the image. While it cannot be seen, no earlier verdict counts. */
export async function refreshImage(stateDir: string, { container }: SandboxSettings): Promise<void> {
  if (container) await lookAndNote(stateDir, container);
}

const looks = new Map<string, Promise<string | Error>>();
const held = new Map<string, string | Error>();

function lookOnce(stateDir: string, container: ContainerSettings): Promise<string | Error> {
  const file = noteFile(stateDir, container);
  const look =
    looks.get(file) ?? lookAndNote(stateDir, container).then((found) => (held.set(file, found), found));
  looks.set(file, look);
  return look;
}

/**
 * Call it as a run begins. Until the next run, this runner's keys and containers are of the one image that it finds
 * here, wherever the tag moves.
 */
export async function holdImage(stateDir: string, { container }: SandboxSettings): Promise<void> {
  if (!container) return;
  looks.delete(noteFile(stateDir, container));
  await lookOnce(stateDir, container);
}

/** Throws the reason if there is none. */
export async function heldImage(stateDir: string, container: ContainerSettings): Promise<string> {
  const found = await lookOnce(stateDir, container);
  if (typeof found !== "string") throw found;
  return found;
}

/** As it was last seen. It starts no program. */
export function imageDigest(stateDir: string, container: ContainerSettings): string | null {
  const file = noteFile(stateDir, container);
  const found = held.get(file) ?? readJson(file, noteSchema)?.digest;
  return typeof found === "string" ? found : null;
}
