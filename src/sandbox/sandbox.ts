import { totalmem } from "node:os";
import which from "which";
import { messageOf } from "../base/errors.ts";
import { realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import { outputOf } from "../base/process/output.ts";
import { MIB } from "../base/limits.ts";
import { accessRules } from "./access-rules.ts";
import { confineInView, confineWithBubblewrap, loopbackCommand, viewCommand } from "./bubblewrap.ts";
import { nearestRule, outerFirst, type AccessRule, type Confinement } from "./confinement.ts";
import type { NoEnvironment } from "./environment.ts";
import { withPrivateFolders, type Mount } from "./mounts.ts";
import { holdNamespaces, nsenterProgram, START_ATTEMPTS, type Namespaces } from "./namespaces.ts";
import { installRemedy, namespaceRemedy } from "./remedy.ts";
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
  /** Whether a program inside can start a sandbox of its own. */
  canNest(): Promise<boolean>;
  /** Linux only: makes a loopback that several programs can share. */
  holdLoopback?(): Promise<Namespaces>;
  /** Linux only: makes a view of the files too, where that can last. */
  holdView?(command: Command, confinement: Confinement): Promise<Namespaces | undefined>;
}

interface Platform {
  kind: Sandbox["kind"];
  program: string;
  install(): string;
  repair(): string;
  confine: typeof confineWithBubblewrap;
  view(rules: readonly AccessRule[]): Mount[];
}

const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = {
  linux: {
    kind: "bubblewrap",
    program: "bwrap",
    install: () => installRemedy("bubblewrap"),
    repair: namespaceRemedy,
    confine: confineWithBubblewrap,
    view: withPrivateFolders,
  },
  darwin: {
    kind: "seatbelt",
    program: "/usr/bin/sandbox-exec",
    install: () => "Use a version of macOS that has sandbox-exec.",
    repair: () => "Start Patchgate outside any other sandbox: macOS does not nest them.",
    confine: confineWithSeatbelt,
    view: outerFirst,
  },
};

const UNCONFINED: Sandbox = {
  kind: "unconfined",
  confine: (command) => command,
  hides: () => false,
  canNest: async () => true,
};

const platform = PLATFORMS[process.platform];
const PROBE_TIMEOUT_MS = 20_000;

let status: Promise<SandboxStatus> | undefined;

/** Whether a confined program really starts here. A failure is not remembered, since the owner may mend it meanwhile. */
export function sandboxStatus(): Promise<SandboxStatus> {
  status ??= probe().then((found) => {
    if (!found.available) status = undefined;
    return found;
  });
  return status;
}

export const OTHER_WAYS =
  'Or the owner can set `container` in the configuration, or `"sandbox": "off"` to run a model\'s code with all the owner\'s rights.';

/** The one rule for every program: it runs unconfined only where the owner has written `off` or `auto`. */
export async function chooseSandbox(settings: SandboxSettings): Promise<Sandbox | NoEnvironment> {
  if (settings.sandbox === "off") return UNCONFINED;
  const found = await sandboxStatus();
  if (!found.available && settings.sandbox !== "auto")
    return { reason: found.reason, fix: `${found.fix} ${OTHER_WAYS}` };
  if (!found.available || platform === undefined) return UNCONFINED;
  const tempMb = settings.sandbox_allow?.temp_mb ?? Math.max(1024, Math.floor(totalmem() / MIB / 8));
  const tempBytes = found.boundsTemp ? tempMb * MIB : undefined;
  return {
    kind: platform.kind,
    confine(command, confinement) {
      const { view } = confinement;
      if (view) return confineInView(found.program, command, view, { ...confinement, tempBytes });
      const rules = accessRules(confinement, settings, command.env);
      return platform.confine(found.program, command, rules, { ...confinement, tempBytes });
    },
    ...(platform.kind === "bubblewrap" && {
      holdLoopback: () => holdNamespaces(loopbackCommand(found.program)),
      async holdView(command, confinement) {
        const rules = accessRules(confinement, settings, command.env);
        const argv = viewCommand(found.program, command, rules, { ...confinement, tempBytes });
        return argv && holdNamespaces(argv);
      },
    }),
    canNest: async () => platform.kind === "bubblewrap" && nests(found.program),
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

/** Ubuntu's AppArmor profile for bubblewrap forbids it. */
function nests(bwrap: string): Promise<boolean> {
  const inner = [bwrap, "--unshare-all", "--ro-bind", "/", "/", "/bin/sh", "-c", ":"];
  const { argv } = confineWithBubblewrap(bwrap, { argv: inner, cwd: "/", env: {} }, [], {
    network: "loopback",
  });
  return outputOf(bwrap, argv.slice(1), { timeout: PROBE_TIMEOUT_MS }).then(
    () => true,
    () => false,
  );
}

async function probe(): Promise<SandboxStatus> {
  if (platform === undefined) {
    return {
      available: false,
      reason: `there is no sandbox for ${process.platform}`,
      fix: "Run Patchgate in WSL 2.",
    };
  }
  const program = sandboxProgram();
  if (program === null) {
    return { available: false, reason: `${platform.program} was not found`, fix: platform.install() };
  }
  if (platform.kind === "bubblewrap" && nsenterProgram() === undefined) {
    return { available: false, reason: "nsenter was not found", fix: installRemedy("util-linux") };
  }
  const deadline = performance.now() + PROBE_TIMEOUT_MS;
  let cause = "";
  // Ubuntu 22.04's bubblewrap does not know `--size`, and is far better than none.
  for (const tempBytes of [MIB, undefined]) {
    const trial = { argv: ["/bin/sh", "-c", ":"], cwd: "/", env: {} };
    const { argv } = platform.confine(program, trial, [], { network: "loopback", tempBytes });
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
    fix: platform.repair(),
  };
}
