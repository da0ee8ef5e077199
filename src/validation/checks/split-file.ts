import { posix } from "node:path";
import stripBom from "strip-bom";
import { settingsComparer } from "../findings/shared-settings.ts";

/** Gives a file with the code of one version and the tests or runner's settings of the other. */
export type Splice = (code: string, tests: string) => string;

const RUNNER_KEYS = ["scripts", "jest", "mocha", "ava", "tap", "c8", "nyc"];

/** The dependencies are always the newer version's, which the new tests may need and which is installed already. */
function spliceManifest(now: string): Splice {
  const parse = (text: string): Record<string, unknown> =>
    JSON.parse(stripBom(text)) as Record<string, unknown>;
  return (code, tests) => {
    const [mixed, ofTests, newer] = [parse(code), parse(tests), parse(now)];
    for (const key of RUNNER_KEYS) mixed[key] = ofTests[key];
    for (const key of Object.keys({ ...mixed, ...newer }))
      if (key.endsWith("ependencies")) mixed[key] = newer[key];
    return `${JSON.stringify(mixed, null, 2)}\n`;
  };
}

const spliceSections: Splice = (code, tests) => {
  const sections = (text: string, wanted: boolean): string[] =>
    text.split(/^(?=\[)/m).filter((section) => /^\[.*(?:pytest|\btox\b|\btest\])/.test(section) === wanted);
  return [...sections(code, false), "\n", ...sections(tests, true)].join("");
};

/** A Rust file as its code, and the test module with which it ends. Undefined if tests lie anywhere else in it. */
export function splitRust(text: string): [code: string, tests: string] | undefined {
  const start = text.search(/^#\[cfg\(test\)\]\s*\n(?:#\[.*\n)*mod \w+ \{/m);
  const [code, tests] = start < 0 ? [text, ""] : [text.slice(0, start), text.slice(start)];
  const endsFile = tests === "" || tests.search(/^\}/m) === tests.trimEnd().length - 1;
  return endsFile && !/#\[(?:\w+::)?test\b/.test(code) ? [code, tests] : undefined;
}

export interface Split {
  splice: Splice;
  changesCode: boolean;
}

/** For an edited file that holds tests or their settings among other things, if those changed. */
export function splitFile(
  path: string,
  old: string,
  now: string,
  profileWords: readonly string[],
): Split | undefined {
  const name = posix.basename(path);
  if (name.endsWith(".rs")) {
    const [before, after] = [splitRust(old), splitRust(now)];
    if (!before || !after || before[1] === after[1]) return undefined;
    const splice: Splice = (code, tests) => `${splitRust(code)?.[0]}${splitRust(tests)?.[1]}`;
    return { splice, changesCode: before[0].trimEnd() !== after[0].trimEnd() };
  }
  const whole: Split = { splice: (_, tests) => tests, changesCode: false };
  if (name.startsWith("vite.config.")) return /\btest ?:/.test(old + now) ? whole : undefined;
  if (!settingsComparer(path, profileWords)?.(old, now)) return undefined;
  if (/\.(?:toml|cfg)$/.test(name)) return { ...whole, splice: spliceSections };
  if (name !== "package.json") return whole;
  try {
    spliceManifest(now)(old, now);
    return { ...whole, splice: spliceManifest(now) };
  } catch {
    return whole; // One of the two is not JSON.
  }
}
