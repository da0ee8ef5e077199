import type { Step } from "../../base/schemas/profile.ts";
import { MODE, type TreeView } from "../../base/tree.ts";
import { parseManifest } from "../findings/shared-settings.ts";

// What can be told of a step from its words, and from the scripts of package.json that it names.

const RUNNER =
  /\b(?:jest|vitest|_?mocha|ava|tape?|pytest|unittest|ctest|surefire)\b|--test\b|\b(?:go|cargo|bun) test\b/;
const LINTER =
  /\b(?:eslint|oxlint|xo|standard|biome|prettier|oxfmt|ruff|flake8|pylint|black|mypy|pyright|clippy|golangci-lint|gofmt)\b|\b(?:go vet|cargo fmt)\b|\btsc\b.*--noEmit/;
const STOPS_AT_FAILURE = /(?:^| )(?:--bail|-b|-x|--exitfirst|--maxfail|--?fail-?fast|--stop-on-failure)\b/;

/** Gives a step's command line, in which a call of one of the package's scripts is replaced by what that runs. */
export async function commandReader(tree: TreeView): Promise<(step: Step) => string> {
  const entry = await tree.entry("package.json");
  let scripts = new Map<string, string>();
  try {
    const text = entry ? (await tree.content(entry.oid)).toString() : "";
    scripts = new Map(Object.entries(parseManifest(text).scripts));
  } catch {
    // It has no scripts.
  }
  const expand = (command: string, depth: number): string =>
    asNpmCalls(command, [...scripts.keys()]).replace(
      /\b(?:npm|pnpm|yarn|bun(?= run))(?: -\S+)*(?: run)?(?: -\S+)* ([\w:.-]+)/g,
      (call, name: string) =>
        depth < 4 && scripts.has(name)
          ? expand(
              [`pre${name}`, name, `post${name}`].flatMap((each) => scripts.get(each) ?? []).join(" && "),
              depth + 1,
            )
          : call,
    );
  const flags = (await setsBail(tree)) ? " --bail" : "";
  return ({ argv }) => expand(argv.join(" "), 0) + flags;
}

const WILDCARDS: Record<string, string> = { "*": "[^:]*", "**": ".*" };

/** npm-run-all's programs run the scripts that their patterns name, and stop at the first that fails. */
function asNpmCalls(command: string, scripts: readonly string[]): string {
  return command.replace(/\b(?:run-[sp]|npm-run-all2?)((?: +[^\s&|;]+)+)/g, (call, words: string) => {
    const patterns = words.replace(/["']/g, "").match(/(?<= )[^ -]\S*/g) ?? [];
    const named = patterns.map((pattern) => {
      const source = pattern.replace(/\*\*|\W/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`);
      return scripts.filter((name) => new RegExp(`^${source}$`).test(name));
    });
    const isUnderstood = named.length > 0 && named.every((names) => names.length > 0);
    const isParallel = /^run-p| (?:-p|--parallel)\b/.test(call);
    // Of several at once, any may be cut short, so none counts as the last.
    const end = isParallel && named.flat().length > 1 ? ["wait"] : [];
    return isUnderstood ? [...named.flat().map((name) => `npm run ${name}`), ...end].join(" && ") : call;
  });
}

/** Whether the settings at the top of the tree have a runner stop at its first failure, which its output does not say. */
async function setsBail(tree: TreeView): Promise<boolean> {
  const names = (await tree.names("")).filter((name) =>
    /^(?:\.mocharc|(?:vite|vitest|jest)\.config|package)\.\w+$/.test(name),
  );
  for (const name of names) {
    const entry = await tree.entry(name);
    const text = entry?.mode === MODE.file ? (await tree.content(entry.oid)).toString() : "";
    if (/\bbail["']?: *(?:true|[1-9])/.test(text)) return true;
  }
  return false;
}

/** It runs no test, and builds nothing that a later step needs. */
export function onlyLints(command: string): boolean {
  return command.split(/&&|;/).every((part) => LINTER.test(part) && !RUNNER.test(part));
}

/** Whether a failure may have kept it from doing the rest of its work, as in `lint && test`. */
export function mayHaveStopped(command: string, ranTests: boolean): boolean {
  const parts = command.split(/&&|;|\n/);
  const reachedItsEnd =
    parts.length === 1 || (ranTests && parts.findIndex((part) => RUNNER.test(part)) === parts.length - 1);
  // What a script or a Makefile goes on to do cannot be seen.
  const last = parts.at(-1) ?? "";
  const isKnown = RUNNER.test(last)
    ? ranTests
    : LINTER.test(last) || /\btsc\b/.test(last) || (ranTests && /\b(?:mvnw?|gradlew?)\b/.test(last));
  return !reachedItsEnd || !isKnown || STOPS_AT_FAILURE.test(last);
}

export function mayRunOutsideNode(command: string): boolean {
  return /\b(?:bun|deno|playwright|cypress|karma|browser|electron|wrangler)\b/.test(command);
}
