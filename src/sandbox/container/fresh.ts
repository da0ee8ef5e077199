import { debug } from "../../base/debug.ts";
import type { CopyPlan } from "../environment.ts";
import { Container, requireTools, type Blueprint } from "./container.ts";
import type { Copy } from "./copy.ts";
import { furnishHome } from "./home.ts";
import { difference, sizeOf, type Contents } from "./manifest.ts";
import { RENEW_GIT, sendDifference } from "./send.ts";
import { SavedVolumes } from "./saved-volumes.ts";
import { STAMP } from "./survey.ts";

// A validation always gets a new container and a new volume. Both go when it ends.

/** Sending less than this takes no longer than starting the container that would copy a saved volume. */
const WORTH_SAVING_BYTES = 256 * 1024;

/** Starts from the tree that was saved last, and sends only what differs from it. */
export async function openFresh(
  blueprint: Blueprint,
  plan: CopyPlan,
  listing: Promise<Contents>,
  repositoryRoot: string,
): Promise<Copy> {
  const container = await Container.create(blueprint, plan.signal);
  const volumes = new SavedVolumes(container, repositoryRoot);
  return container.setUp(plan.signal, async (shell) => {
    await requireTools(container);
    const contents = await listing;
    await sendTree(container, volumes, plan, contents);
    await furnishHome(shell);
    await shell.run(`${RENEW_GIT}\n${STAMP}`);
    return { container, contents, touched: new Map(), close: () => container.remove() };
  });
}

async function sendTree(
  { shell, blueprint: { image } }: Container,
  volumes: SavedVolumes,
  { fresh }: CopyPlan,
  contents: Contents,
): Promise<void> {
  const { manifest } = contents;
  const [saved] = fresh ? [] : volumes.list("tree", image);
  const held = saved && volumes.manifestOf(saved);
  const change = difference(held && (await volumes.restore(saved)) ? held : new Map(), manifest);
  await sendDifference(shell, contents, change);
  const bytes = change.send.reduce((sum, path) => sum + 512 + sizeOf(manifest.get(path)), 0);
  if (bytes < WORTH_SAVING_BYTES) return;
  await volumes
    .save({ kind: "tree", key: image, parts: ["tree", "git", "paths"] }, Number.MAX_SAFE_INTEGER, manifest)
    .then((unpublished) => unpublished.publish())
    .catch((error: unknown) => debug("The tree was not kept on the engine", error));
}
