import { allowedEnvironment } from "../../sandbox/variables.ts";
import type { SandboxSettings } from "../../sandbox/settings.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { AGENT_MARKER, TRAITS } from "./traits.ts";

/** Agents find their login and their configuration by these. */
const FOLDERS = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

/** The usual allow-list, with what this type of agent needs and what the owner adds. */
export function agentEnvironment(
  executor: Executor,
  { sandbox_allow }: SandboxSettings,
  checkout: string,
): Record<string, string> {
  const { variables, clouds = {} } = TRAITS[executor.type];
  const isOn = (name: string): boolean =>
    /^(1|true|yes|on)$/i.test(executor.env?.[name] ?? process.env[name] ?? "");
  const env = [
    ...FOLDERS,
    ...variables,
    ...Object.entries(clouds).flatMap(([name, needed]) => (isOn(name) ? [name, ...needed] : [])),
    ...(sandbox_allow?.env ?? []),
    ...executor.pass_env,
  ];
  return {
    ...allowedEnvironment({ sandbox_allow: { env } }, checkout),
    ...executor.env,
    [AGENT_MARKER]: "1",
  };
}
