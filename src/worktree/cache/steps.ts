import { posix } from "node:path";

// Given only the manifests, some installers succeed and install something else: setuptools finds no package, and a
// `postinstall` script finds nothing to generate. So what is known to need the source is never tried without it.

/** `installer`: a package manager that runs no code of the project's. `unknown`: any other program. */
export type StepKind = "installer" | "unknown" | "source";

/** The texts of the key's files whose paths match. */
export type Manifests = (pattern: RegExp) => string[];

/** These build from the source, or only download, which the home's caches make quick. */
const EVERY_TIME = /^(go|cargo|mvnw?|gradlew?|cmake|g?make|meson|dotnet)$/;
const NODE = /^(npm|pnpm|yarn|bun)$/;

const OWN_SCRIPTS = /"((pre|post)?(install|prepare)|prepublish)"\s*:(?!\s*"husky( install)?")/;
const OWN_PACKAGES = /"(file|portal):(?![^"]*\.tgz")|"injected"|inject-?workspace-?packages/i;
const LOCAL_REQUIREMENT = /(^|\s)(-e|--editable|-f|--find-links|\.{1,2}(?=[/\\[\s]|$))|\bfile:/m;
const LOCAL_SOURCE = /\bpath\s*=|\b(editable|directory) = "(?!\.")/;

export function kindOf(argv: readonly string[], manifests: Manifests): StepKind {
  const [first = "", ...args] = withoutLauncher(argv);
  const program = posix.basename(first.replaceAll("\\", "/")).replace(/\.(exe|cmd|bat)$/, "");
  const words = args.filter((word) => !word.startsWith("-")).join(" ");
  const needsNone = (holds: boolean): StepKind => (holds ? "installer" : "source");
  if (EVERY_TIME.test(program)) return "source";
  if (NODE.test(program) && /^(ci|install|i|)$/.test(words)) return needsNone(!usesOwnCode(args, manifests));
  if (program === "venv" || (program === "uv" && args[0] === "venv")) return "installer";
  if (/^pip[\d.]*$/.test(program) || (program === "uv" && args[0] === "pip")) {
    const requirements = [args.join(" "), ...manifests(/\.(txt|in)$/)];
    return needsNone(!requirements.some((text) => LOCAL_REQUIREMENT.test(text.replace(/#.*/g, ""))));
  }
  if (/^(uv|poetry|pdm)$/.test(program)) {
    const skipsProject = args.some((word) => /^--no-(install-(project|workspace)|root|self)$/.test(word));
    const projects = manifests(/(^|\/)(pyproject\.toml|uv\.lock)$/);
    return needsNone(skipsProject && !projects.some((text) => LOCAL_SOURCE.test(text)));
  }
  const mayInstall = argv.some((word) => /\b(npm|pnpm|yarn|bun)\b/.test(word));
  return mayInstall && usesOwnCode([], manifests) ? "source" : "unknown";
}

function withoutLauncher(argv: readonly string[]): readonly string[] {
  const [program = "", ...args] = argv;
  if (program === "corepack") return args;
  if (program === "env") return withoutLauncher(args.slice(args.findIndex((word) => !word.includes("="))));
  return /python[\d.]*(\.exe)?$/.test(program) && args[0] === "-m" ? args.slice(1) : argv;
}

/** Whether an install of Node packages runs or copies any of the project's code. */
function usesOwnCode(args: readonly string[], manifests: Manifests): boolean {
  const texts = manifests(/(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc)$/);
  if (texts.some((text) => OWN_PACKAGES.test(text))) return true;
  if (args.includes("--ignore-scripts")) return false;
  return texts.some((text) => OWN_SCRIPTS.test(text)) || manifests(/\.gyp$/).length > 0;
}
