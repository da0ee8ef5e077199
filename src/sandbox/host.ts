import { existsSync, mkdirSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { contains, realPath } from "../base/paths.ts";
import type { Command } from "../base/process/child.ts";
import type { Confinement } from "./confinement.ts";
import type { Instance, Surroundings } from "./environment.ts";
import { homeForJvm } from "./jvm-home.ts";
import { providePrivateHome } from "./private-home.ts";
import { launcherCommand, startLauncher, startProgram, type Launcher } from "./program.ts";
import type { Sandbox } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";
import { stateAlias } from "./state-alias.ts";
import { createTempFolder } from "./temp-folder.ts";
import { programPaths } from "./toolchains.ts";
import { STEP_DEFAULTS } from "./variables.ts";
import { worktreeConfinement } from "./worktree-confinement.ts";

interface Host {
  sandbox: Sandbox;
  settings: SandboxSettings;
  variables: Record<string, string>;
  /** The sandbox that was set up ahead, and for what. */
  waiting?: { plan: Plan; launcher: Launcher };
}

interface Plan {
  command: Command;
  confinement: Confinement;
}

/** Runs programs on this machine, with a home and a temp folder of their own, inside the sandbox if there is one. */
export async function openOnHost(host: Host, surroundings: Surroundings): Promise<Instance> {
  const { sandbox } = host;
  const { root, own, planFor, remove } = await provideFolders(host, surroundings);
  return {
    root,
    async start(argv, { network }) {
      const plan = planFor(argv, network);
      const { waiting } = host;
      host.waiting = undefined;
      if (waiting && isDeepStrictEqual(waiting.plan, plan) && !(await waiting.launcher.hasFailed()))
        return waiting.launcher.launch(argv);
      await waiting?.launcher.dismiss();
      return startProgram(plan.command, sandbox, plan.confinement, own);
    },
    hides(path) {
      const { command, confinement } = planFor([], false);
      return sandbox.hides(path, confinement, command.env);
    },
    [Symbol.asyncDispose]: remove,
  };
}

/** For bubblewrap, whose folders all last as long as the worktree's temp folder. An unused sandbox ends with this process. */
export async function anticipateOnHost(
  host: Host,
  surroundings: Surroundings,
  argv: readonly string[],
): Promise<void> {
  // Only a closed sandbox borrows nothing, and so does not depend on the worktree's files.
  if (!surroundings.closed) return;
  const { own, planFor } = await provideFolders(host, surroundings);
  const plan = planFor(argv, false);
  const command = launcherCommand(plan.command, host.sandbox, plan.confinement);
  // A mount of something inside the worktree would keep showing it after it has been replaced.
  const inside = realPath(surroundings.worktree.path) + sep;
  if (command.argv.some((argument) => argument.startsWith(inside))) return;
  host.waiting = { plan, launcher: await startLauncher(command, own) };
}

interface Folders {
  /** The worktree's path, as programs see it. */
  root: string;
  own: string;
  planFor: (argv: readonly string[], network: boolean) => Plan;
  remove: () => Promise<void>;
}

async function provideFolders(
  { sandbox, settings, variables }: Host,
  surroundings: Surroundings,
): Promise<Folders> {
  const { worktree, repository, stateDir, closed = false } = surroundings;
  // No confined program can write here, so none can swap what we mount for a link.
  const own = join(worktree.tempDir, "own");
  const home = join(worktree.tempDir, "home");
  mkdirSync(own, { recursive: true });
  const homeVariables = providePrivateHome(home, settings);
  const temp = await createTempFolder(own, sandbox.kind);
  const jvm = homeForJvm(sandbox.kind, { home, temp: temp.path, own }, variables);
  const env = { ...STEP_DEFAULTS, ...variables, ...homeVariables, ...temp.variables, ...jvm.variables };

  const alias = sandbox.kind === "bubblewrap" ? stateAlias(stateDir) : undefined;
  const cwdAlias = alias && join(alias, relative(stateDir, worktree.path));
  const usual = worktreeConfinement(surroundings);
  const closeHome = closed || settings.close_home === true;
  const confinementOf = (program: string, network: boolean): Confinement => ({
    ...usual,
    writable: [...usual.writable, home, temp.path],
    readOnly: [
      ...usual.readOnly,
      ...programPaths(process.execPath),
      ...(closeHome ? [] : dependenciesWith(program, repository.root)),
    ],
    programs: closed ? [] : [program],
    standIns: [...usual.standIns, ...jvm.standIns],
    cwdAlias,
    closeHome,
    network,
  });
  return {
    root: cwdAlias ?? realPath(worktree.path),
    own,
    planFor: (argv, network) => ({
      command: { argv, cwd: worktree.path, env },
      confinement: confinementOf(argv[0] ?? "", network),
    }),
    remove: temp.remove,
  };
}

/** A step may name a program in the checkout's own `node_modules` or Python environment. That folder stays visible. */
function dependenciesWith(program: string, checkout: string): string[] {
  if (!isAbsolute(program) || !contains(checkout, program)) return [];
  const [name = ""] = relative(checkout, program).split(sep);
  const folder = join(checkout, name);
  return name === "node_modules" || existsSync(join(folder, "pyvenv.cfg")) ? [folder] : [];
}
