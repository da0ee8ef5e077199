import stripBom from "strip-bom";
import { posix } from "node:path";
import * as z from "zod";

/** The part of a file that decides how checks run, as text that is equal when that part is. */
type Part = (text: string) => string;

const CHECK_SCRIPT = /^(?:pre|post)?(?:test|lint|check|typecheck|types|verify|validate|ci|build)(?:$|[:_-])/;
const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "husky", "simple-git-hooks"];

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).default({}) });

export function parseManifest(text: string): z.infer<typeof manifestSchema> {
  return manifestSchema.parse(JSON.parse(stripBom(text) || "{}"));
}

/** The scripts that checked the project before, those that they or the profile call, and those that npm runs by itself. */
function manifestPart(before: string, profileWords: readonly string[]): Part {
  const { scripts } = parseManifest(before);
  const watched = new Set(profileWords);
  for (const name of Object.keys(scripts)) if (CHECK_SCRIPT.test(name)) watched.add(name);
  for (const name of watched) {
    if (Object.hasOwn(scripts, name))
      for (const word of scripts[name]?.split(/[^\w:-]+/) ?? []) watched.add(word);
  }
  const isWatched = (name: string): boolean =>
    watched.has(name) ||
    /^(?:prepare|(?:pre|post)?install)$/.test(name) ||
    watched.has(name.replace(/^(?:pre|post)/, ""));
  return (text) => {
    const manifest = parseManifest(text);
    const commands = Object.entries(manifest.scripts).filter(([name]) => isWatched(name));
    return JSON.stringify([commands.map(String).toSorted(), RUNNER_KEYS.map((key) => manifest[key])]);
  };
}

/** The blocks that begin at a line matching `start` and whose first line matches `wanted`. */
function blocks(start: RegExp, wanted: RegExp): Part {
  return (text) =>
    text
      .split(start)
      .filter((block) => wanted.test(block.split("\n", 1)[0] ?? ""))
      .map((block) => block.trim())
      .join("\n");
}

const sections = blocks(/^(?=\[)/m, /pytest|\btox\b|coverage|mypy|ruff|flake8|pyright|\btest\]|\blints\b/);
const recipes = blocks(/^(?=[^\s#])/m, /^(?:[\w-]*(?:test|check|lint)[\w-]*\b|ci:|\.IGNORE|SHELL)/i);
const buildLines = blocks(
  /\n/,
  /skipTests|test\.skip|surefire|[fF]ailures?Ignore|ignoreFailures|exclude|enabled|<skip>/,
);

/**
 * For a file that holds test settings among much else: whether they changed. Undefined for any other file.
 * So a new dependency or version number raises no alarm.
 */
export function settingsComparer(
  path: string,
  profileWords: readonly string[],
): ((before: string, after: string) => boolean) | undefined {
  const name = posix.basename(path);
  const differs = (part: Part) => (before: string, after: string) => part(before) !== part(after);
  if (/^(?:pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(name)) return differs(sections);
  if (/^(?:(?:GNU)?makefile|justfile)$/i.test(name)) return differs(recipes);
  if (/^(?:pom\.xml|build\.gradle(?:\.kts)?)$/.test(name)) return differs(buildLines);
  if (name !== "package.json") return undefined;
  return (before, after) => {
    try {
      return differs(manifestPart(before, profileWords))(before, after);
    } catch {
      return true; // What cannot be parsed cannot be cleared.
    }
  };
}
