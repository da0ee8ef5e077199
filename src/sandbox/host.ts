import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { realPath } from "../base/paths.ts";
import { removeTree } from "../worktree/files.ts";
import { commandStarter } from "./command.ts";
import type { Confinement } from "./confinement.ts";
import type { Instance, Surroundings } from "./environment.ts";
import { providePrivateHome } from "./home/private-home.ts";
import { jvmFolders } from "./home/user.ts";
import { openNetwork } from "./network/network.ts";
import { ownerNetwork } from "./network/owner-network.ts";
import { startProgram } from "./program.ts";
import { withProjectTools } from "./project-tools.ts";
import type { Sandbox } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";
import { stateAlias } from "./state-alias.ts";
import { createTempFolder } from "./temp-folder.ts";
import { programPaths } from "./toolchains.ts";
import { STEP_DEFAULTS, withJvmOptions } from "./variables.ts";
import { withSystemStandIns, worktreeConfinement } from "./worktree-confinement.ts";

interface Host {
  sandbox: Sandbox;
  settings: SandboxSettings;
  variables: Record<string, string>;
}

/** Runs programs on this machine, with a home and a temp folder of their own, inside the sandbox if there is one. */
export async function openOnHost(host: Host, surroundings: Surroundings): Promise<Instance> {
  const { sandbox, settings, variables } = host;
  const { worktree, repository, stateDir, isLive } = surroundings;
  // No confined program can write here, so none can swap what we mount for a link.
  const own = join(worktree.tempDir, "own");
  const home = join(worktree.tempDir, "home");
  await removeTree(own);
  mkdirSync(own, { recursive: true });
  const homeVariables = await providePrivateHome(home, settings);
  const temp = await createTempFolder(own, sandbox.kind);
  const owner = ownerNetwork(variables);
  const env = withJvmOptions(
    { ...STEP_DEFAULTS, ...variables, ...homeVariables, ...temp.variables },
    jvmFolders(sandbox.kind, home, temp.path),
  );

  const isBubblewrap = sandbox.kind === "bubblewrap";
  const alias = isBubblewrap ? stateAlias(stateDir) : undefined;
  const cwdAlias = alias && join(alias, relative(stateDir, worktree.path));
  const root = cwdAlias ?? realPath(worktree.path);
  const usual = worktreeConfinement(surroundings);
  const view: Confinement = {
    ...usual,
    writable: [...usual.writable, home, temp.path],
    readOnly: [...usual.readOnly, ...programPaths(process.execPath), ...owner.certificateFiles],
    standIns: isBubblewrap ? withSystemStandIns(usual.standIns, stateDir, own, home) : [],
    cwdAlias,
    network: "loopback",
  };
  // A live sandbox's services still run when git resets and reads the worktree, so they must not be able to swap a
  // folder for a link there (see worktree/in-use.ts).
  const servicesView: Confinement = {
    ...view,
    writable: [home, temp.path],
    readOnly: [...view.readOnly, worktree.path],
  };
  const held = isLive ? await sandbox.holdView?.({ argv: [], cwd: worktree.path, env }, view) : undefined;
  const network = openNetwork(
    { ...host, owner },
    repository,
    isLive || surroundings.hasServices ? { view: held } : undefined,
  );
  const starter = isLive ? commandStarter(own) : undefined;
  return {
    root,
    home,
    async start(argv, options) {
      const link = await network.connect(env, options.network);
      const usualEnv = options.withProjectTools ? withProjectTools(link.env, root) : link.env;
      const given = options.variables?.(usualEnv) ?? usualEnv;
      const command = { argv, cwd: worktree.path, env: { ...given, PATCHGATE_PATH: given["PATH"] ?? "" } };
      const confinement = {
        ...(isLive && options.isBeside ? servicesView : { ...view, view: held }),
        ...link.confinement,
      };
      const starting = starter
        ? starter.start(command, sandbox, confinement, options.hasInput)
        : startProgram(command, sandbox, confinement, own);
      void starting.then(({ exit }) => exit).then(link.close, link.close);
      return { ...(await starting), blocked: link.blocked };
    },
    hides: (path) => sandbox.hides(path, view, env),
    async [Symbol.asyncDispose]() {
      network.close();
      await starter?.[Symbol.asyncDispose]();
      held?.[Symbol.dispose]();
      await temp.remove();
    },
  };
}
