import { required } from "../../base/errors.ts";
import { MIB } from "../../base/limits.ts";
import type { Instance, Surroundings } from "../environment.ts";
import { ownerNetwork, withOwnersProxy, withoutProxy } from "../network/owner-network.ts";
import { PROJECT_TOOLS } from "../project-tools.ts";
import type { ContainerSettings, SandboxSettings } from "../settings.ts";
import { STEP_DEFAULTS } from "../variables.ts";
import { startBeside } from "./beside.ts";
import { bringBackTouched } from "./bring-back.ts";
import { containerCaches, containerOutputs } from "./caches.ts";
import type { Blueprint } from "./container.ts";
import { findEngine } from "./engine.ts";
import { openFresh } from "./fresh.ts";
import { HOME_VARIABLES } from "./home.ts";
import { heldImage } from "./image.ts";
import { inputSetup, openInput } from "./input.ts";
import { HOME, TREE } from "./layout.ts";
import { listContents } from "./manifest.ts";
import { SavedVolumes } from "./saved-volumes.ts";
import { startStep } from "./step.ts";
import { openWarm } from "./warm.ts";

const DEFAULT_TEMP_MB = 1024;

/** Services run as another user, and their sockets and shared memory must stay. */
const EMPTY_TEMP_FOLDERS =
  'for file in /tmp/* /tmp/.[!.]* /var/tmp/* /dev/shm/*; do [ -e "$file" ] && [ ! -O "$file" ] || rm -rf "$file"; done 2>/dev/null';
/** The image has its own PATH, which only a shell inside knows. */
const PROJECT_TOOLS_FIRST = `export PATH=${PROJECT_TOOLS.map((folder) => `${TREE}/${folder}`).join(":")}:"$PATH"
export PATCHGATE_PATH="$PATH"`;

type Settings = SandboxSettings & { container: ContainerSettings };

export function blueprintOf(
  stateDir: string,
  { container, sandbox_allow }: Settings,
  image: string,
): Blueprint {
  const tempMb = sandbox_allow?.temp_mb ?? DEFAULT_TEMP_MB;
  return { stateDir, engine: findEngine(container), image, settings: container, tempMb };
}

/** Runs programs in the owner's image, on a copy of the worktree. Nothing is mounted, so the engine may be anywhere. */
export async function openInContainer(
  settings: Settings,
  variables: Record<string, string>,
  { stateDir, repository, isLive, copy: given }: Surroundings,
): Promise<Instance> {
  const plan = required(given, "The plan for the container's copy");
  const image = await heldImage(stateDir, settings.container);
  const blueprint = { ...blueprintOf(stateDir, settings, image), isLive };
  // The files are listed while the container starts.
  const listing = listContents(plan.worktree);
  const listed = Promise.allSettled([listing]);
  const opening = isLive
    ? openWarm(blueprint, plan, listing)
    : openFresh(blueprint, plan, listing, repository.root);
  const copy = await opening.finally(() => listed);
  const volumes = new SavedVolumes(copy.container, repository.root);
  const maxBytes = plan.settings.cache_max_mb * MIB;
  const env = { ...STEP_DEFAULTS, ...HOME_VARIABLES, ...variables };
  return {
    root: TREE,
    home: HOME,
    inContainer: true,
    storage: {
      outputs: (key) => containerOutputs(copy, volumes, key, maxBytes),
      caches: (key) => containerCaches(copy, volumes, key, maxBytes),
    },
    warm: copy.warm,
    async start(
      argv,
      { network, isBeside, hasInput, withProjectTools, variables: change = (usual) => usual },
    ) {
      const container = network ? await copy.container.online() : copy.container;
      const own = change(network ? withOwnersProxy(env, ownerNetwork(variables)) : withoutProxy(env));
      if (isBeside) {
        // The runtime gives a tmpfs the mode of the image's own folder, which another user may not be able to write.
        await copy.container.shell.run("chmod 1777 /tmp");
        return startBeside(container, argv, own);
      }
      const shell = container.takeShell();
      const files = copy.container.shell;
      const input = hasInput
        ? await openInput(shell, (script, piece) => files.run(script, piece))
        : undefined;
      const setup = isLive
        ? [withProjectTools ? PROJECT_TOOLS_FIRST : "", input ? inputSetup(shell) : ""].join("\n")
        : EMPTY_TEMP_FOLDERS;
      copy.touched = undefined;
      const afterwards = isLive || copy.isNarrow ? undefined : () => bringBackTouched(copy);
      return { ...startStep(container, shell, { argv, variables: own, setup }, afterwards), input };
    },
    hides: () => false,
    [Symbol.asyncDispose]: () => copy.close(),
  };
}
