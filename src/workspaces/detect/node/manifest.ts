import { parse } from "jsonc-parser";
import * as z from "zod";
import type { Project } from "../project.ts";

const strings = z.record(z.string(), z.string()).catch({});

const manifestSchema = z.object({
  main: z.string().catch(""),
  exports: z.unknown().optional(),
  workspaces: z.unknown().optional(),
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
  optionalDependencies: strings,
  packageManager: z.string().catch(""),
});

export type PackageManifest = z.infer<typeof manifestSchema>;

/** A manifest that is missing or broken counts as empty. */
export async function readManifest(project: Project, path: string): Promise<PackageManifest> {
  return manifestSchema.safeParse(parse(await project.text(path))).data ?? manifestSchema.parse({});
}

export function declaredDependencies(manifest: PackageManifest): Record<string, string> {
  return { ...manifest.dependencies, ...manifest.devDependencies, ...manifest.optionalDependencies };
}

/** A command that watches or serves. With `CI` set, vitest and react-scripts end by themselves. */
export const NEVER_ENDS =
  /--(?:watch(?:All)?|ui)(?![\w-]|[= ]false)|^(?:\S+ )*?(?:nodemon|vitest (?:watch|dev)|cypress open|(?:tsc|mocha|vitest|ava|rollup)(?: \S+)*? -w|karma start(?!.*--single-?[rR]un)|ng (?:serve|test(?!.*--(?:no-watch|watch[= ]false))))(?: |$)/;

/** The commands that a script runs in turn, with its `pre` and `post` scripts and the scripts that it calls spelt out. */
export function commandsOf(
  scripts: PackageManifest["scripts"],
  name: string,
  seen = new Set<string>(),
): string[] {
  if (seen.has(name) || !Object.hasOwn(scripts, name)) return [];
  seen.add(name);
  const own = (scripts[name] ?? "").split("&&").map((command) => command.trim());
  return [
    ...commandsOf(scripts, `pre${name}`, seen),
    ...own.flatMap((command) => [
      command,
      ...scriptsCalledBy(command, Object.keys(scripts)).flatMap((called) =>
        commandsOf(scripts, called, seen),
      ),
    ]),
    ...commandsOf(scripts, `post${name}`, seen),
  ];
}

function scriptsCalledBy(command: string, names: string[]): string[] {
  const [program = "", ...args] = command
    .replace(/["']/g, "")
    .replace(/^(?:(?:cross-env|nyc|c8|--\S+|\w+=\S*) )*/, "")
    .split(/\s+/);
  const words = args.filter((word) => !/^(?:-|run(?:-script)?$)/.test(word));
  const isList = /^(?:run-[sp]|npm-run-all2?|concurrently)$/.test(program);
  const patterns = isList ? words : /^(?:npm|pnpm|yarn|bun)$/.test(program) ? words.slice(0, 1) : [];
  // `test:*` for npm-run-all, `npm:test:*` for concurrently, and `/^test:/` for pnpm.
  return patterns.flatMap((pattern) => {
    const start = /^(?:npm:|\/\^)?([\w:-]*)/.exec(pattern)?.[1] ?? "";
    return names.filter((name) => (/^\/\^|\*/.test(pattern) ? name.startsWith(start) : name === start));
  });
}
