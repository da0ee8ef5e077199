import type { Environment, NoEnvironment } from "./environment.ts";
import { chooseSandbox } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";
import { stepVariables } from "./variables.ts";

/** The environment that the owner's settings ask for. With `required`, it is never the unconfined one. */
export async function chooseEnvironment(
  settings: SandboxSettings,
  { checkout, required = false }: { checkout: string; required?: boolean },
): Promise<Environment | NoEnvironment> {
  const variables = stepVariables(settings, checkout);
  const { container } = settings;
  // A server starts no program, and need not load what does.
  if (container) {
    return {
      kind: "container",
      variables,
      open: async (surroundings) =>
        (await import("./container/open.ts")).openInContainer(
          { ...settings, container },
          variables,
          surroundings,
        ),
      anticipate: async ({ stateDir, worktree }) =>
        (await import("./container/warm.ts")).anticipateWarm(stateDir, container, worktree.path),
    };
  }
  const sandbox = await chooseSandbox(settings, required);
  if ("reason" in sandbox) return sandbox;
  const host = { sandbox, settings, variables };
  return {
    kind: sandbox.kind,
    variables,
    open: async (surroundings) => (await import("./host.ts")).openOnHost(host, surroundings),
    ...(sandbox.kind === "bubblewrap" && {
      anticipate: async (surroundings, argv) =>
        (await import("./host.ts")).anticipateOnHost(host, surroundings, argv),
    }),
  };
}
