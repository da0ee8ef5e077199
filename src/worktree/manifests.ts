import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { inspect } from "./files.ts";
import { matcher } from "./pathspecs.ts";
import { keyFileMatcher, wordsOf, type PreparationSpec } from "./preparation.ts";

/** The files by which package managers and build tools decide what to install. */
export const isManifest = matcher(
  [
    "package.json package-lock.json npm-shrinkwrap.json pnpm-*.yaml .pnpmfile.* .npmrc .yarnrc* bunfig.toml",
    "**/.yarn/{releases,plugins} *.lock *.lockb /patches *.patch *.tgz *.gyp *.prisma .nvmrc .node-version .tool-versions mise.toml",
    "pyproject.toml setup.{py,cfg} *requirements*.txt /requirements poetry.toml constraints*.txt Pipfile uv.toml .python-version",
    "Cargo.toml rust-toolchain* .cargo go.{mod,sum,work} pom.xml .mvn *.gradle *.gradle.kts gradle.properties /gradle",
    "Gemfile *.gemspec composer.json *.{cs,fs}proj mix.exs Package.swift CMakePresets.json conanfile.* vcpkg.json",
  ].flatMap((line) => line.split(" ")),
);

/** Whether preparation depends on this file, as far as names can tell. */
export function inputMatcher(spec: PreparationSpec): (path: string) => boolean {
  const isKeyFile = keyFileMatcher(spec);
  const words = new Set(spec.commands.flat().flatMap(wordsOf));
  return (path) => isKeyFile(path) || isManifest(path) || words.has(posix.basename(path));
}

const INSTALL = /^(npm (ci|install)|(pnpm|yarn) install)( --[\w-]+)*$/;
const RUNS_OWN_CODE = /(^|\/)(\.pnpmfile\.\w+|\.yarnrc\.yml|[^/]+\.gyp)$/;
const USES_OWN_FILES =
  /"(pre|post)?(install|prepare|prepublish)"\s*:(?!\s*"husky( install)?")|"(file|portal):(?![^"]*\.tgz")|inject/i;

/** Whether preparation is a package manager's install that runs no code of the project's and copies none. */
export function isPlainInstall(
  root: string,
  tracked: readonly string[],
  { commands }: PreparationSpec,
): boolean {
  const usesOwnFiles = (path: string): boolean =>
    /(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc)$/.test(path) &&
    (!inspect(join(root, path))?.isFile() || USES_OWN_FILES.test(readFileSync(join(root, path), "utf8")));
  return (
    commands.every((argv) => INSTALL.test(argv.join(" "))) &&
    !tracked.some((path) => RUNS_OWN_CODE.test(path) || usesOwnFiles(path))
  );
}
