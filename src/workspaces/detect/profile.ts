import type * as z from "zod";
import { MODE } from "../../base/tree.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";
import type { profileSchema } from "../../base/schemas/profile.ts";
import { cargoRecipe } from "./cargo.ts";
import { cmakeRecipe } from "./cmake.ts";
import { goRecipe } from "./go.ts";
import { gradleRecipe, mavenRecipe } from "./java.ts";
import { makeRecipe } from "./make.ts";
import { nodeRecipe } from "./node/recipe.ts";
import type { Project, Recipe, WrittenCommands } from "./project.ts";
import { pythonRecipe } from "./python/recipe.ts";

const TOOLCHAINS = [nodeRecipe, pythonRecipe, cargoRecipe, goRecipe, cmakeRecipe, mavenRecipe, gradleRecipe];

export interface Detected {
  toolchains: string[];
  /** As it is written in a configuration, with the defaults left out. */
  profile: z.input<typeof profileSchema>;
  /** Why the profile has preparation and no cache. */
  uncached?: string;
  /** They rely on the profile's preparation. */
  commands: WrittenCommands;
  notes: string[];
}

/** A profile and commands for what HEAD holds at its top level. It only reads, and runs nothing of the project's. */
export async function detectProfile(repository: Repository): Promise<Detected | undefined> {
  using objects = openObjects(repository);
  const tree = objects.tree(treeish(repository, repository.head));
  const paths = await tree.paths();
  const known = new Set(paths);
  const project: Project = {
    paths,
    has: (path) => known.has(path),
    async text(path) {
      const entry = await tree.entry(path);
      const isFile = entry?.mode === MODE.file || entry?.mode === MODE.executable;
      return isFile ? new TextDecoder().decode(await tree.content(entry.oid)) : "";
    },
  };
  const found = await Promise.all(TOOLCHAINS.map(async (recipeOf) => recipeOf(project)));
  // A Makefile beside one of these mostly wraps it, and does not say what to download first.
  const recipes = (found.some(Boolean) ? found : [await makeRecipe(project)]).flatMap(
    (recipe) => recipe ?? [],
  );
  if (recipes.length === 0) return undefined;
  return {
    toolchains: recipes.map(({ toolchain }) => toolchain),
    ...profileOf(recipes),
    commands: commandsOf(recipes),
    notes: recipes.flatMap(({ notes = [] }) => notes),
  };
}

function profileOf(recipes: readonly Recipe[]): Pick<Detected, "profile" | "uncached"> {
  const preparation = recipes.flatMap((recipe) => recipe.preparation);
  const validation = recipes.flatMap((recipe) => recipe.validation);
  if (preparation.length === 0) return { profile: { validation } };

  // A hit skips every step of preparation, so each toolchain must be able to do without its own.
  const cache = { outputs: [] as string[], key_files: [] as string[] };
  for (const { cache: part } of recipes) {
    if (typeof part === "string") return { profile: { preparation, validation }, uncached: part };
    cache.outputs.push(...part.outputs);
    cache.key_files.push(...part.key_files);
  }
  return { profile: { preparation, validation, cache } };
}

/** With several toolchains, each name says whose it is: `test-npm`, `test-cargo`. */
function commandsOf(recipes: readonly Recipe[]): WrittenCommands {
  return Object.fromEntries(
    recipes.flatMap(({ toolchain, commands }) =>
      Object.entries(commands).map(([name, command]) => [
        recipes.length > 1 ? `${name}-${toolchain}` : name,
        command,
      ]),
    ),
  );
}
