import { posix } from "node:path";
import { PATHS_PLACEHOLDER, type PathRoute } from "../config-schema.ts";
import { lockCommand, step, type Project, type Recipe } from "./project.ts";

export function cargoRecipe(project: Project): Recipe | undefined {
  if (!project.has("Cargo.toml")) return undefined;
  const isLocked = project.has("Cargo.lock");
  const locked = isLocked ? ["--locked"] : [];
  const test = ["cargo", "test", "--workspace", "--offline", ...locked];
  const inCrate = test.filter((word) => word !== "--workspace");
  const crates = project.paths
    .filter((path) => posix.basename(path) === "Cargo.toml")
    .map((path) => posix.dirname(path));
  // Each file in `tests` is a target of its own. A test in any other file is run with all of its crate's.
  const by_path = crates
    .toSorted((a, b) => b.length - a.length)
    .flatMap((folder): PathRoute[] => [
      { folder, match: "/tests/*.rs", argv: [...inCrate, PATHS_PLACEHOLDER], paths_as: "--test={name}" },
      { folder, argv: folder === "." ? test : inCrate },
    ]);
  return {
    toolchain: "cargo",
    from: "Cargo.toml",
    programs: /^(?:cargo|rustfmt)\b/,
    isFlat: true,
    preparation: [step(["cargo", "fetch", ...locked])],
    validation: [step(test)],
    // Without a lock file, cargo makes one.
    cache: isLocked ? undefined : { outputs: ["Cargo.lock"], key_files: ["**/Cargo.toml"] },
    commands: {
      test: { argv: test, by_path },
      format: ["cargo", "fmt", "--all"],
      ...(isLocked && lockCommand("cargo", "update", "--workspace")),
    },
  };
}
