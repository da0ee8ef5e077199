import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { imageDigest } from "./container/image.ts";
import { settingsFiles } from "./home/settings-files.ts";
import { inspectTarget } from "./inspect.ts";
import { sandboxProgram } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";
import { TOOLCHAINS_IN_HOME } from "./toolchains.ts";

/** No program gets these, and some are renewed every few hours. */
const LOGIN_LINE = /^(?!.*registry\s*=)[^=\n]*(auth|token|passw).*/gim;

/**
 * What could make the same program give another result in this environment, each by its name for the owner. The values
 * may be secret. It starts no program.
 */
export function environmentFacts(settings: SandboxSettings, stateDir: string): Record<string, unknown> {
  const { sandbox, sandbox_allow = {}, close_home = true, container } = settings;
  const inHome = Object.fromEntries(
    settingsFiles().map(({ name, text }) => [`~/${name}`, text.replace(LOGIN_LINE, "")]),
  );
  if (container) {
    const { engine, context, memory_mb, cpus } = container;
    return {
      "the container's image": imageDigest(stateDir, container),
      "the container's settings": [engine, context, memory_mb, cpus, sandbox_allow.temp_mb],
      ...inHome,
    };
  }
  for (const name of TOOLCHAINS_IN_HOME) {
    const file = join(homedir(), name);
    if (inspectTarget(file)?.isFile()) inHome[`~/${name}`] = readFileSync(file, "utf8");
  }
  return {
    "the sandbox": [
      process.platform,
      process.arch,
      sandbox === "off" ? null : [sandboxProgram(), close_home],
    ],
    ...Object.fromEntries(
      Object.entries(sandbox_allow).map(([key, value]) => [`sandbox_allow.${key}`, value]),
    ),
    ...inHome,
  };
}
