import { required } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import type { CopyPlan, Instance, Surroundings } from "../environment.ts";
import { ownerNetwork, withOwnersProxy, withoutProxy } from "../network/owner-network.ts";
import type { ContainerSettings, SandboxSettings } from "../settings.ts";
import { STEP_DEFAULTS } from "../variables.ts";
import { bringBackNew, bringBackTouched } from "./bring-back.ts";
import type { Blueprint } from "./container.ts";
import type { Copy } from "./copy.ts";
import { findEngine } from "./engine.ts";
import { openFresh } from "./fresh.ts";
import { HOME_VARIABLES } from "./home.ts";
import { heldImage } from "./image.ts";
import { HOME, TREE } from "./layout.ts";
import { listContents } from "./manifest.ts";
import { startStep } from "./step.ts";
import { findStrays, foldersIn, survey } from "./survey.ts";
import { openWarm } from "./warm.ts";

const DEFAULT_TEMP_MB = 1024;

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
  { stateDir, repository, copy: given }: Surroundings,
): Promise<Instance> {
  const plan = required(given, "The plan for the container's copy");
  const blueprint = blueprintOf(stateDir, settings, await heldImage(stateDir, settings.container));
  // The files are listed while the container starts.
  const listing = listContents(plan.worktree);
  const listed = Promise.allSettled([listing]);
  const opening = plan.isWarm
    ? openWarm(blueprint, plan, listing)
    : openFresh(blueprint, plan, listing, repository.root);
  const copy = await opening.finally(() => listed);
  const env = { ...STEP_DEFAULTS, ...HOME_VARIABLES, ...variables };
  return {
    root: TREE,
    home: HOME,
    inContainer: true,
    cache: copy.cache,
    warm: copy.warm,
    async start(argv, { network, wantsNewFiles = false, variables: variablesFor = (given) => given }) {
      const container = network ? await copy.container.online() : copy.container;
      copy.touched = undefined;
      return startStep(
        container,
        argv,
        variablesFor(network ? withOwnersProxy(env, ownerNetwork(variables)) : withoutProxy(env)),
        () => bringBack(copy, plan, wantsNewFiles),
      );
    },
    hides: () => false,
    [Symbol.asyncDispose]: () => copy.close(),
  };
}

/** Gives a remark if something could not be brought back. */
async function bringBack(copy: Copy, plan: CopyPlan, wantsNewFiles: boolean): Promise<string | undefined> {
  const { shell } = copy.container;
  const { manifest, root } = copy.contents;
  const touched = await survey(shell, manifest);
  await bringBackTouched(shell, copy.contents, touched);
  copy.touched = touched;
  if (!wantsNewFiles) return undefined;
  const strays = await findStrays(shell, foldersIn(touched), { manifest, kept: copy.kept() }, plan.worktree);
  const left = (await bringBackNew(shell, root, strays)).map((path) => JSON.stringify(path));
  return left.length > 0
    ? `[Left in the container, because of an unsafe name: ${nameSome(left)}]`
    : undefined;
}
