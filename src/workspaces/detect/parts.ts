import { posix } from "node:path";
import { PATHS_PLACEHOLDER } from "../config-schema.ts";
import { placed } from "../placed.ts";
import { cargoRecipe } from "./cargo.ts";
import { cmakeRecipe } from "./cmake.ts";
import { goRecipe } from "./go.ts";
import { gradleRecipe, mavenRecipe } from "./java.ts";
import type { Machine } from "./machine.ts";
import { nodeRecipe } from "./node/recipe.ts";
import { within, type Project, type Recipe, type WrittenCommands } from "./project.ts";
import { pythonRecipe } from "./python/recipe.ts";
import { rubyRecipe } from "./ruby.ts";
import { taskRecipe } from "./task-runners.ts";

/** One toolchain in one folder. The recipe's paths and steps are relative to that folder. */
export interface Part extends Recipe {
  folder: string;
}

const TOOLCHAINS = [
  nodeRecipe,
  pythonRecipe,
  cargoRecipe,
  goRecipe,
  cmakeRecipe,
  mavenRecipe,
  gradleRecipe,
  rubyRecipe,
];

const MANIFEST =
  /^(?:[^/]+\/){1,2}(?:package\.json|pyproject\.toml|setup\.py|requirements\.txt|Cargo\.toml|go\.mod|CMakeLists\.txt|pom\.xml|settings\.gradle(?:\.kts)?|Gemfile)$/;
const NOT_THE_PROJECT =
  /(?:^|\/)(?:\.|(?:examples?|samples?|docs?|website|bench\w*|fuzz|tests?|testdata|fixtures|templates?|vendor|third[-_]party|node_modules)\/)/;
const MAX_FOLDERS = 8;

export function hasTests({ validation, lacksTests }: Recipe): boolean {
  return validation.length > 0 && !lacksTests;
}

export function holds(folder: string, inner: string): boolean {
  return folder === "." || `${inner}/`.startsWith(`${folder}/`);
}

/** The toolchains of the top level and of the folders that CI works in. If none has tests, those of the folders below. */
export async function findParts(
  project: Project,
  machine: Machine,
  ciFolders: readonly string[],
): Promise<Part[]> {
  const parts: Part[] = [];
  async function add(folders: readonly string[]): Promise<void> {
    for (const folder of [...new Set(folders)]
      .toSorted((a, b) => a.length - b.length)
      .slice(0, MAX_FOLDERS)) {
      const found = await Promise.all(
        TOOLCHAINS.map(async (recipeOf) => recipeOf(within(project, folder), machine)),
      );
      const isServed = ({ toolchain, programs }: Recipe): boolean =>
        parts.some(
          (part) =>
            (part.toolchain === toolchain || part.programs.source === programs.source) &&
            (part.isFlat ? part.folder === folder : holds(part.folder, folder)),
        );
      parts.push(...found.flatMap((recipe) => (recipe && !isServed(recipe) ? [{ ...recipe, folder }] : [])));
    }
  }
  await add([".", ...ciFolders]);
  if (parts.some(hasTests)) return parts;
  // A Makefile beside a toolchain with tests mostly wraps it, and does not say what to download first.
  await add(
    project.paths
      .filter((path) => MANIFEST.test(path) && !NOT_THE_PROJECT.test(path))
      .map((path) => posix.dirname(path)),
  );
  const tasks = parts.some(hasTests) ? undefined : await taskRecipe(project);
  return tasks ? [...parts, { ...tasks, folder: "." }] : parts;
}

/** With several parts, each name says whose it is: `test-npm`, `test-cargo`, `test-web`. */
export function commandsOf(parts: readonly Part[]): WrittenCommands {
  const labelOf = ({ folder, toolchain }: Part): string =>
    folder === "."
      ? toolchain
      : parts.filter((part) => part.folder === folder).length > 1
        ? `${folder}-${toolchain}`
        : folder;
  return Object.fromEntries(
    parts.flatMap((part) =>
      Object.entries(part.commands).map(([name, command]) => [
        parts.length > 1 ? `${name}-${labelOf(part)}` : name,
        part.folder === "." ? command : inFolder(command, part.folder),
      ]),
    ),
  );
}

function inFolder(command: WrittenCommands[string], folder: string): WrittenCommands[string] {
  const { argv, paths_as, by_path = [], ...rest } = Array.isArray(command) ? { argv: command } : command;
  const routes = [
    ...by_path.map((route) => ({ ...route, folder: posix.join(folder, route.folder) })),
    ...(argv.includes(PATHS_PLACEHOLDER) ? [{ folder, argv, ...(paths_as && { paths_as }) }] : []),
  ];
  // With no paths, `{folder}` is the whole folder.
  const whole = paths_as?.includes("{folder}") ? [paths_as.replace("{folder}", ".")] : [];
  const plain = argv.flatMap((word) => (word === PATHS_PLACEHOLDER ? whole : word));
  return { argv: placed(plain, folder), ...rest, ...(routes.length > 0 && { by_path: routes }) };
}
