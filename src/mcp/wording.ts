import type { Wording } from "../base/next-step.ts";
import { offers } from "./tool-sets.ts";
import type { Tool } from "./tool.ts";

/** Words a next step for a model that holds `tools`. */
export function wordingFor(tools: readonly Tool[]): Wording {
  return (step) => {
    if ("command" in step) return `Ask the user to run \`${step.command}\` to ${step.purpose}.`;
    if (!offers(tools, step.operation))
      return `This server's tool set leaves out ${step.operation}, so ask the user to ${step.purpose}.`;
    const known = Object.entries(step.arguments).map(([name, value]) => `${name} ${JSON.stringify(value)}`);
    return `Call ${step.operation}${known.length > 0 ? ` with ${known.join(", ")}` : ""} to ${step.purpose}.`;
  };
}
