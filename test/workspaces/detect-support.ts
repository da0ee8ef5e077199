import { profileSchema } from "../../src/base/schemas/profile.ts";
import { policySchema } from "../../src/workspaces/config-schema.ts";
import { detectIn } from "../../src/workspaces/detect/profile.ts";

/** Detects in these files, on a machine that has every program but ccache and those that it `lacks`. */
export async function detect(files, { lacks = [], versions = {}, rustTargets = [] }: any = {}) {
  const project = {
    paths: Object.keys(files).toSorted(),
    has: (path) => Object.hasOwn(files, path),
    text: async (path) => files[path] ?? "",
  };
  const has = (program) => ![...lacks, "ccache"].includes(program);
  const detected = await detectIn(project, {
    has,
    locate: (program) => (has(program) ? program : undefined),
    version: async (tool) => versions[tool],
    rustTargets: async () => rustTargets,
  });
  const profile = detected.profile && profileSchema.parse(detected.profile);
  const lines = (steps: any[] = []) => steps.map(({ argv }) => argv.join(" "));
  const { commands: written = {} } = policySchema.parse({ commands: detected.commands });
  const commands = Object.entries(written).map(([name, command]) => [
    name,
    Array.isArray(command) ? command.join(" ") : command,
  ]);
  return {
    ...detected,
    checks: lines(profile?.validation),
    steps: [...lines(profile?.preparation), ...lines(profile?.validation)],
    cache: profile?.cache,
    written,
    commands: Object.fromEntries(commands),
  };
}
