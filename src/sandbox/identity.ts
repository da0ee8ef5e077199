import { hash } from "node:crypto";
import { imageDigest } from "./container/image.ts";
import { copiedSettings, homeSettings } from "./private-home.ts";
import { sandboxProgram } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";

/** Changes whenever the environment could make the same program give another result. It starts no program. */
export function environmentIdentity(settings: SandboxSettings, stateDir: string): string {
  const { sandbox = "auto", sandbox_allow = {}, close_home = false, container } = settings;
  if (container) {
    const { engine, context, memory_mb, cpus } = container;
    const made = [imageDigest(stateDir, container), engine, context, memory_mb, cpus, sandbox_allow.temp_mb];
    return hash("sha256", JSON.stringify([made, copiedSettings()]));
  }
  const walls = sandbox === "off" ? null : [sandboxProgram(), close_home];
  return hash(
    "sha256",
    JSON.stringify([process.platform, process.arch, walls, sandbox_allow, homeSettings()]),
  );
}
