import { totalmem } from "node:os";
import which from "which";
import { messageOf } from "../base/errors.ts";
import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import { outputOf } from "../base/process/output.ts";
import { accessRules } from "./access-rules.ts";
import { confineWithBubblewrap } from "./bubblewrap.ts";
import { nearestRule, outerFirst, type AccessRule, type Confinement } from "./confinement.ts";
import type { NoEnvironment } from "./environment.ts";
import { withPrivateFolders, type Mount } from "./mounts.ts";
import { confineWithSeatbelt } from "./seatbelt.ts";
import type { SandboxSettings } from "./settings.ts";

type SandboxStatus =
  | { available: true; program: string; boundsTemp: boolean }
  | ({ available: false } & NoEnvironment);

/** The operating system's means to confine a program, widened by the owner's settings. */
export interface Sandbox {
  kind: "bubblewrap" | "seatbelt" | "unconfined";
  confine(command: Command, confinement: Confinement): Command;
  hides(path: string, confinement: Confinement, env: Command["env"]): boolean;
}

interface Platform {
  kind: Sandbox["kind"];
  program: string;
  install: string;
  repair: string;
  confine: typeof confineWithBubblewrap;
  view(rules: readonly AccessRule[]): Mount[];
}

const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = {
  linux: {
    kind: "bubblewrap",
    program: "bwrap",
    install: "Install bubblewrap, for example with `apt install bubblewrap`.",
    repair:
      "Allow bwrap to create user namespaces: Ubuntu 24.04 and later need an AppArmor profile for it, and a container needs the right to nest them. See docs/reference/sandbox.md.",
    confine: confineWithBubblewrap,
    view: withPrivateFolders,
  },
  darwin: {
    kind: "seatbelt",
    program: "/usr/bin/sandbox-exec",
    install: "Use a version of macOS that has sandbox-exec.",
    repair: "Start Patchgate outside any other sandbox: macOS does not nest them.",
    confine: confineWithSeatbelt,
    view: outerFirst,
  },
};

const UNCONFINED: Sandbox = { kind: "unconfined", confine: (command) => command, hides: () => false };

/**
 * How often a sandbox is tried. Bubblewrap fails if a mount goes away while it starts, as happens whenever a container
 * on the machine ends.
 */
export const START_ATTEMPTS = 4;

const platform = PLATFORMS[process.platform];
const PROBE_TIMEOUT_MS = 20_000;
const MIB = 1024 * 1024;

let status: Promise<SandboxStatus> | undefined;

/** Whether a confined program really starts here. Tried once in a process. */
export function sandboxStatus(): Promise<SandboxStatus> {
  return (status ??= probe());
}

/** Applies `auto`, `required` and `off`. `required` here is the caller's own demand, which `off` does not lift. */
export async function chooseSandbox(
  settings: SandboxSettings,
  required = false,
): Promise<Sandbox | NoEnvironment> {
  const found: SandboxStatus =
    settings.sandbox === "off"
      ? { available: false, reason: '`sandbox` is "off"', fix: 'Set `sandbox` to "auto".' }
      : await sandboxStatus();
  if (!found.available && (required || settings.sandbox === "required")) {
    return { reason: found.reason, fix: found.fix };
  }
  if (!found.available || platform === undefined) return UNCONFINED;
  const tempMb = settings.sandbox_allow?.temp_mb ?? Math.max(1024, Math.floor(totalmem() / MIB / 8));
  const tempBytes = found.boundsTemp ? tempMb * MIB : undefined;
  return {
    kind: platform.kind,
    confine(command, confinement) {
      const rules = accessRules(confinement, settings, command.env);
      return platform.confine(found.program, command, rules, { ...confinement, tempBytes });
    },
    hides(path, confinement, env) {
      const view = platform.view(accessRules(confinement, settings, env));
      const access = nearestRule(view, realPath(path))?.access;
      return access === "none" || access === "private";
    },
  };
}

export function sandboxProgram(): string | null {
  return platform === undefined ? null : which.sync(platform.program, { nothrow: true });
}

async function probe(): Promise<SandboxStatus> {
  if (platform === undefined) {
    return {
      available: false,
      reason: `there is no sandbox for ${process.platform}`,
      fix: "Set `container`, to run steps and commands through Docker or Podman, or run Patchgate in WSL 2.",
    };
  }
  const program = sandboxProgram();
  if (program === null) {
    return { available: false, reason: `${platform.program} was not found`, fix: platform.install };
  }
  const deadline = performance.now() + PROBE_TIMEOUT_MS;
  let cause = "";
  // Ubuntu 22.04's bubblewrap does not know `--size` and a setuid one refuses it, and they are far better than none.
  for (const tempBytes of [MIB, undefined]) {
    const trial = { argv: ["/bin/sh", "-c", ":"], cwd: "/", env: {} };
    const { argv } = platform.confine(program, trial, [], { network: false, tempBytes });
    for (let attempt = 1; attempt <= START_ATTEMPTS && performance.now() < deadline; attempt++) {
      try {
        await outputOf(program, argv.slice(1), { timeout: PROBE_TIMEOUT_MS });
        return { available: true, program, boundsTemp: tempBytes !== undefined };
      } catch (error) {
        // The message is the command line, then whatever the program complained of.
        cause = messageOf(error).trim().split("\n").at(-1) ?? "";
      }
    }
  }
  return {
    available: false,
    reason: `${platform.program} cannot start a sandbox (${cause})`,
    fix: platform.repair,
  };
}
