import { shellCommand } from "../../base/shell.ts";
import { MIB } from "../../base/limits.ts";
import type { ContainerSettings } from "../settings.ts";
import { Container, requireTools } from "./container.ts";
import { heldImage } from "./image.ts";
import { blueprintOf } from "./open.ts";

interface ContainerFindings {
  /** The client, with its context. */
  engine: string;
  digest: string;
  hasGit: boolean;
  /** An engine that may not use cgroups accepts a limit, and ignores it. */
  ignoresMemoryLimit: boolean;
  /** The asked-for programs that are not on the image's PATH. */
  missing: string[];
}

/** Starts a container as a run would, looks round in it and removes it. Throws an `EnvironmentFailure`. */
export async function tryContainer(
  stateDir: string,
  settings: ContainerSettings,
  programs: readonly string[],
): Promise<ContainerFindings> {
  const digest = await heldImage(stateDir, settings);
  const blueprint = blueprintOf(stateDir, { container: settings }, digest);
  const container = await Container.create(blueprint);
  try {
    await requireTools(container);
    const lines = async (script: string): Promise<string[]> =>
      (await container.shell.run(script)).toString().split("\n").slice(0, -1);
    const missing = await lines(
      `for pg_name in git ${shellCommand(programs)}; do command -v -- "$pg_name" >/dev/null || echo "$pg_name"; done`,
    );
    const limits = await lines(
      "cd /sys/fs/cgroup && cat memory.max memory/memory.limit_in_bytes 2>/dev/null || :",
    );
    const { memory_mb } = settings;
    return {
      engine: blueprint.engine.label,
      digest,
      hasGit: !missing.includes("git"),
      ignoresMemoryLimit: memory_mb !== undefined && !limits.includes(String(memory_mb * MIB)),
      missing: programs.filter((name) => missing.includes(name)),
    };
  } finally {
    await container.remove();
  }
}
