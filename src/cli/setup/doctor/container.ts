import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EnvironmentFailure } from "../../../sandbox/failure.ts";
import type { ContainerSettings } from "../../../sandbox/settings.ts";
import { failed, passed, type Check } from "./check.ts";

/** `programs` are those that the profile's steps start by name. */
export async function checkContainer(
  id: string,
  container: ContainerSettings,
  programs: string[],
): Promise<Check> {
  const name = `container of ${id}`;
  const { tryContainer } = await import("../../../sandbox/container/check.ts");
  // A check leaves nothing in the real state directory, which may not exist yet.
  const stateDir = mkdtempSync(join(tmpdir(), "patchgate-doctor-"));
  try {
    const found = await tryContainer(stateDir, container, programs);
    const works = `${found.engine} runs ${container.image} (${found.digest.slice(0, 19)})`;
    if (found.missing.length > 0) {
      const message = `${works}, which lacks ${found.missing.join(", ")}.`;
      return { name, status: "fail", message, fix: "Add what is missing to the image, or choose another." };
    }
    if (found.ignoresMemoryLimit) {
      const fix = "Let the engine use cgroups. Without root, that takes cgroups v2.";
      return { name, status: "warn", message: `${works}, but ignores \`memory_mb\`.`, fix };
    }
    return passed(name, `${works}${found.hasGit ? "" : ". It has no git, so steps see no repository"}.`);
  } catch (error) {
    return error instanceof EnvironmentFailure
      ? { name, status: "fail", message: error.problem, fix: error.fix }
      : failed(name, error, "Check the engine.");
  } finally {
    rmSync(stateDir, { recursive: true, force: true });
  }
}
