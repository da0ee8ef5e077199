import type { Environment, NoEnvironment } from "./environment.ts";
import { chooseSandbox } from "./sandbox.ts";
import type { SandboxSettings } from "./settings.ts";
import { stepVariables } from "./variables.ts";

/** The environment that the owner's settings ask for. */
export async function chooseEnvironment(
  settings: SandboxSettings,
  checkout: string,
  owners = process.env,
): Promise<Environment | NoEnvironment> {
  const variables = stepVariables(settings, checkout, owners);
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
    };
  }
  const sandbox = await chooseSandbox(settings);
  if ("reason" in sandbox) return sandbox;
  const host = { sandbox, settings, variables };
  return {
    kind: sandbox.kind,
    variables,
    open: async (surroundings) => (await import("./host.ts")).openOnHost(host, surroundings),
  };
}
