import { existsSync, rmSync } from "node:fs";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { isAlive } from "../../base/process/identity.ts";
import type { SandboxSettings } from "../settings.ts";
import { namePrefix, removeArguments } from "./container.ts";
import { askEngine, findEngine, unreachable, type ContainerEngine, type EngineSettings } from "./engine.ts";
import { noteFile, noteSchema } from "./image.ts";
import { readContainerRecords, recordsFolder } from "./records.ts";

const heldSchema = z.object({ name: z.string(), holder: z.string() });
const LIST_TIMEOUT_MS = 15_000;

/**
 * Removes this state directory's containers and saved volumes from every engine that it has used, but for those in use.
 * Gives what could not be done. An engine that no workspace names any more is tried this once.
 */
export async function collectContainers(
  stateDir: string,
  configured: readonly SandboxSettings[],
): Promise<string[]> {
  const notes = readContainerRecords(recordsFolder(stateDir, "images"), noteSchema);
  const engines = new Map<string, EngineSettings>(
    notes.map(({ record: { container } }) => [`${container.engine} ${container.context}`, container]),
  );
  const problems: string[] = [];
  for (const settings of engines.values()) {
    try {
      await collectOn(findEngine(settings), stateDir);
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  // The warm worktrees have just been collected.
  for (const { file, record } of readContainerRecords(
    recordsFolder(stateDir, "warm"),
    z.object({ worktree: z.string() }),
  )) {
    if (!existsSync(record.worktree)) rmSync(file, { force: true });
  }
  const wanted = configured.flatMap(({ container }) => (container ? [noteFile(stateDir, container)] : []));
  for (const { file } of notes) if (!wanted.includes(file)) rmSync(file, { force: true });
  return problems;
}

async function collectOn(engine: ContainerEngine, stateDir: string): Promise<void> {
  const prefix = namePrefix(stateDir);
  async function ours(args: string[]): Promise<string[]> {
    const { ok, output, complaint } = await askEngine(engine, args, { timeout: LIST_TIMEOUT_MS });
    if (!ok) throw unreachable(engine, complaint);
    return output.split(/\s+/).filter((name) => name.startsWith(prefix));
  }
  const listContainers = ["ps", "--all", "--format={{.Names}}"];
  // A container is held before it is made, so each that is listed and in use is among those read afterwards.
  const containers = await ours(listContainers);
  const held = heldNames(stateDir);
  // One that borrows a volume has the longer name, and must go before the one that made it.
  const idle = containers
    .filter((name) => !held.some((owner) => name.startsWith(owner)))
    .toSorted((a, b) => b.length - a.length);
  for (const name of idle) await askEngine(engine, removeArguments([name]));
  const left = idle.length > 0 ? (await ours(listContainers)).filter((name) => idle.includes(name)) : [];
  if (left.length > 0) throw new Error(`${engine.label} did not remove ${left.join(", ")}.`);

  if (held.length > 0) return;
  const volumes = await ours(["volume", "ls", "--format={{.Name}}"]);
  rmSync(recordsFolder(stateDir, "snapshots"), { recursive: true, force: true });
  if (volumes.length === 0) return;
  const { ok, complaint } = await askEngine(engine, ["volume", "rm", ...volumes]);
  if (!ok) throw new Error(`${engine.label} did not remove ${volumes.join(", ")} (${complaint}).`);
}

function heldNames(stateDir: string): string[] {
  return readContainerRecords(recordsFolder(stateDir, "held"), heldSchema).flatMap(({ file, record }) => {
    if (isAlive(record.holder)) return [record.name];
    rmSync(file, { force: true });
    return [];
  });
}
