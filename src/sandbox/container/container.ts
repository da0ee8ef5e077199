import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { currentProcess } from "../../base/process/identity.ts";
import { digester } from "../../base/digest.ts";
import { EnvironmentFailure } from "../failure.ts";
import type { ContainerSettings } from "../settings.ts";
import { askEngine, type ContainerEngine } from "./engine.ts";
import { REQUIRED_PROGRAMS, VOLUME } from "./layout.ts";
import { KEEPER, OWNER_GRACE_SECONDS } from "./lease.ts";
import { recordsFolder, writeContainerRecord } from "./records.ts";
import { Shell } from "./shell.ts";

/** All that it takes to make a container. */
export interface Blueprint {
  stateDir: string;
  engine: ContainerEngine;
  /** The image's digest. */
  image: string;
  settings: ContainerSettings;
  tempMb: number;
  /** Its programs may run side by side. */
  isLive?: boolean;
}

export const MAX_PROCESSES = 4096;
const REMOVE_TIMEOUT_MS = 30_000;

/** How the names of this state directory's containers and volumes begin. Others may share the engine. */
export function namePrefix(stateDir: string): string {
  return `patchgate-${digester(stateDir)(["containers", hostname(), stateDir]).slice(0, 12)}-`;
}

/** The options of `run` for every container of ours. None names a path of the engine's machine. */
export function confinedOptions({ settings: { memory_mb, cpus }, tempMb }: Blueprint): string[] {
  return [
    "--rm",
    "--pull=never",
    "--read-only", // What a step wrote into the image would be missing in the next step's container.
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--user=0:0", // The owner of a new volume. Without capabilities, root is an ordinary user.
    "--hostname=localhost", // The one name that resolves without a network.
    "--workdir=/",
    "--entrypoint=sh",
    "--no-healthcheck",
    "--stop-timeout=0",
    `--pids-limit=${MAX_PROCESSES}`,
    `--shm-size=${tempMb}m`,
    ...["/tmp", "/var/tmp"].map((path) => `--tmpfs=${path}:rw,exec,mode=1777,size=${tempMb}m`),
    ...(memory_mb === undefined ? [] : [`--memory=${memory_mb}m`, `--memory-swap=${memory_mb}m`]),
    ...(cpus === undefined ? [] : [`--cpus=${cpus}`]),
  ];
}

/** A running container, and our shell in it. `gc` leaves it alone until it is removed or rests. */
export class Container {
  readonly blueprint: Blueprint;
  readonly name: string;
  readonly shell: Shell;
  /** Has the network, and the same volume. An engine cannot give and take a running container's network. */
  #online: Promise<Container> | undefined;
  /** In a live container, each running program has a shell of its own. These wait for the next. */
  readonly #idleShells: Shell[] = [];

  /** Enters one that is running already. */
  constructor(blueprint: Blueprint, name: string) {
    hold(blueprint, name);
    this.blueprint = blueprint;
    this.name = name;
    this.shell = new Shell(blueprint.engine, name, blueprint.isLive ? "files" : undefined);
  }

  /** With an empty volume and no network. */
  static create(blueprint: Blueprint, signal?: AbortSignal): Promise<Container> {
    const name = namePrefix(blueprint.stateDir) + randomBytes(5).toString("hex");
    return start(blueprint, name, ["--network=none", `--volume=${VOLUME}`], OWNER_GRACE_SECONDS, signal);
  }

  /** Runs the work that makes it ready for a step. If that fails or the signal fires, the container is removed. */
  async setUp<T>(signal: AbortSignal, work: (shell: Shell) => Promise<T>): Promise<T> {
    const stop = (): void => this.shell.end(signal.reason);
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      return await work(this.shell);
    } catch (error) {
      await this.remove();
      throw error;
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  online(): Promise<Container> {
    const name = `${this.name}-${randomBytes(2).toString("hex")}`;
    this.#online ??= start(this.blueprint, name, [`--volumes-from=${this.name}`], 0, this.shell.ended);
    this.#online.catch(() => (this.#online = undefined));
    return this.#online;
  }

  /** A shell for one program. Give it back once that has ended. */
  takeShell(): Shell {
    const { engine, isLive } = this.blueprint;
    return isLive ? (this.#idleShells.pop() ?? new Shell(engine, this.name, "programs")) : this.shell;
  }

  giveBack(shell: Shell): void {
    if (shell !== this.shell && !shell.ended.aborted) this.#idleShells.push(shell);
  }

  /** Leaves it running for the next command. */
  async rest(): Promise<void> {
    await this.#removeOnline();
    // A shell that is merely closed would end the container.
    await Promise.all(this.#idleShells.splice(0).map((shell) => shell.rest()));
    await this.shell.rest();
    release(this.blueprint, this.name);
  }

  async #removeOnline(): Promise<void> {
    const online = await this.#online?.catch(() => undefined);
    this.#online = undefined;
    await online?.remove();
  }

  /** Never throws: what stays ends with its lease. */
  async remove(): Promise<void> {
    await this.#removeOnline();
    const reason: unknown = this.shell.ended.reason;
    const isCutOff = reason instanceof EnvironmentFailure && reason.reason === "connection_lost";
    const timeout = isCutOff ? 3000 : REMOVE_TIMEOUT_MS;
    await askEngine(this.blueprint.engine, removeArguments([this.name]), { timeout });
    for (const shell of [this.shell, ...this.#idleShells]) shell.end();
    release(this.blueprint, this.name);
  }
}

export function removeArguments(names: readonly string[]): string[] {
  return ["rm", "--force", "--volumes", ...names];
}

async function start(
  blueprint: Blueprint,
  name: string,
  options: readonly string[],
  grace: number,
  signal?: AbortSignal,
): Promise<Container> {
  const { engine, image, settings } = blueprint;
  hold(blueprint, name);
  const run = ["run", "--detach", `--name=${name}`, ...confinedOptions(blueprint), ...options];
  const { ok, complaint } = await askEngine(engine, [...run, image, "-c", KEEPER, "sh", `${grace}`], {
    signal,
  });
  if (!ok) {
    await askEngine(engine, removeArguments([name]), { timeout: 3000 });
    release(blueprint, name);
    signal?.throwIfAborted();
    throw new EnvironmentFailure(
      "container_unavailable",
      `${engine.label} could not start a container of ${settings.image} (${complaint}).`,
      "The image must be one for Linux, with `sh`. `patchgate doctor` checks it.",
    );
  }
  return new Container(blueprint, name);
}

/** Throws unless the image has what our scripts need. */
export async function requireTools({ shell, blueprint }: Container): Promise<void> {
  const output = await shell.run(
    `for tool in ${REQUIRED_PROGRAMS}; do command -v $tool >/dev/null || echo $tool; done`,
  );
  const missing = output.toString().split("\n").slice(0, -1);
  if (missing.length === 0) return;
  throw new EnvironmentFailure(
    "container_unavailable",
    `The image ${blueprint.settings.image} lacks ${missing.join(", ")}.`,
    "Add coreutils, findutils, diffutils, grep, gzip and tar to it, or BusyBox.",
  );
}

function heldFile({ stateDir }: Blueprint, name: string): string {
  return join(recordsFolder(stateDir, "held"), `${name}.json`);
}

function hold(blueprint: Blueprint, name: string): void {
  writeContainerRecord(heldFile(blueprint, name), { name, holder: currentProcess() });
}

function release(blueprint: Blueprint, name: string): void {
  rmSync(heldFile(blueprint, name), { force: true });
}
