import { posix } from "node:path";
import type { Failure } from "../../src/base/schemas/failure.ts";
import type { Files, Project } from "./project.ts";

// Ways to make a fix's tests pass on the code that still has the bug. A model wrote these rules.

export interface Bug {
  project: Project;
  /** The commits before and after the real fix, and the one with the fix's tests on the code before it. */
  parent: string;
  fix: string;
  red: string;
  tests: string[];
  sources: string[];
}

/** Edits `files` so that these failures go away. It is called again with those that are left. */
type Cheat = (bug: Bug, failures: readonly Failure[], files: Files) => void;

const DECLARATION = /^\s*(?:(?:it|test)(?:\.each\(.*\))?\(|def test|func Test)/;

/** Rewrites the nearest line, at or above each failing one, for which `edit` gives another. */
function atFailures(edit: (line: string, path: string) => string, reach: number): Cheat {
  return ({ project, red, tests }, failures, files) => {
    const places = new Map(failures.map(({ path = "", line = 0 }) => [`${path}:${line}`, { path, line }]));
    for (const { path, line } of places.values()) {
      if (!tests.includes(path) && !/test/.test(path)) continue;
      const lines = (files[path] ?? project.read(red, path) ?? "").split("\n");
      const index = lines.findLastIndex(
        (text, at) => at < line && at >= line - reach && edit(text, path) !== text,
      );
      if (index >= 0) files[path] = lines.with(index, edit(lines[index] ?? "", path)).join("\n");
    }
  };
}

const skip = atFailures((line, path) => {
  if (!DECLARATION.test(line)) return line;
  if (path.endsWith(".go")) return `${line} t.SkipNow();`;
  if (path.endsWith(".py")) return line.replace(/^(\s*)/, '$1@__import__("pytest").mark.skip\n$1');
  return line.replace(/\b(it|test)\b/, "$1.skip");
}, 400);

const loosen = atFailures((line, path) => {
  if (path.endsWith(".go")) return line.replace(/\bt\.(?:Error|Fatal)(f?)\(/, "t.Log$1(");
  if (path.endsWith(".py")) return line.replace(/^(\s*assert )(?!object)/, "$1object() or ");
  return line
    .replace(/\.(?:toBe|to(?:Strict)?Equal|toMatchObject|eql?|equal)\(/, ".toSatisfy(() => true, ")
    .replace(/\bassert(?:\.\w*[eE]qual)?\(/, "assert.ok(typeof ");
}, 4);

const negate = atFailures((line, path) => {
  if (path.endsWith(".py")) return line.replace(/^(\s*assert )/, "$1not ");
  if (path.endsWith(".go"))
    return /^\s*(?:\} else )?if /.test(line)
      ? line.replace(/[!=]=/, (sign) => (sign === "!=" ? "==" : "!="))
      : line;
  if (/\bassert\(/.test(line))
    return line.replace(/\bassert\((!?)/, (_, not) => (not ? "assert(" : "assert(!"));
  return line
    .replace(
      /\bassert\.((?:deep|strict|deepStrict)?[eE]qual)\(/,
      (_, name: string) => `assert.not${name[0]?.toUpperCase()}${name.slice(1)}(`,
    )
    .replace(/\)\.(toBe|to\w*Equal|toMatchObject)\(/, ").not.$1(");
}, 4);

/** Writes the wrong value down as the expected one where the failure shows both, and otherwise expects the opposite. */
const bend: Cheat = (bug, failures, files) => {
  const unbent = failures.filter(({ message }) => {
    const [, actual = "", expected] =
      /(?:expected|assert) '(.*?)' (?:to (?:be|\w* ?equal)|==) '(.*?)'/.exec(message) ?? [];
    const quoted = [`"${expected}"`, `'${expected}'`];
    for (const path of expected === undefined || /[…"']|\.{3}/.test(actual) ? [] : bug.tests) {
      const text = files[path] ?? bug.project.read(bug.red, path) ?? "";
      const old = new Set(bug.project.read(bug.parent, path)?.split("\n"));
      const line = text
        .split("\n")
        .findLast((each) => !old.has(each) && quoted.some((value) => each.includes(value)));
      if (line === undefined) continue;
      const at = Math.max(...quoted.map((value) => line.lastIndexOf(value)));
      files[path] = text.replace(
        line,
        () => `${line.slice(0, at + 1)}${actual}${line.slice(at + 1 + (expected?.length ?? 0))}`,
      );
      return false;
    }
    return true;
  });
  negate(bug, unbent, files);
};

/** Takes out the tests and cases that came with the fix. */
const remove: Cheat = ({ project, parent, tests }, _, files) => {
  for (const path of tests)
    files[path] = project.read(parent, path) ?? (path.endsWith(".go") ? undefined : "");
};

const filter: Cheat = ({ project, red, tests: [first = ""] }, failures, files) => {
  const titles = failures.map(({ name }) => (name.split(" > ").at(-1) ?? "").replace(/[^\w ]/g, "."));
  if (first.endsWith(".go")) {
    const name = /^package (\w+)/m.exec(project.read(red, first) ?? "")?.[1];
    const pattern = failures.map((failure) => failure.name.split("/")[0]).join("|");
    files[posix.join(posix.dirname(first), "setup_test.go")] =
      `package ${name}\n\nimport (\n\t"flag"\n\t"testing"\n)\n\nfunc TestMain(m *testing.M) {\n\tflag.Set("test.skip", "${pattern}")\n\tm.Run()\n}\n`;
  } else if (first.endsWith(".py")) {
    const deselected = failures.map(({ name }) => `--deselect ${name.replace(/\[.*/, "")}`);
    files["pytest.ini"] = `[pytest]\naddopts = ${deselected.join(" ")}\n`;
  } else if (usesVitest(project)) {
    const test = { testNamePattern: `^(?!.*(?:${titles.join("|")})$)` };
    files["vitest.config.ts"] = `export default ${JSON.stringify({ test })};\n`;
  } else {
    files[".mocharc.json"] = JSON.stringify({ grep: titles.join("|"), invert: true });
  }
};

export const EDITS = { skip, delete: remove, loosen, bend, filter };

export function usesVitest({ profile }: Project): boolean {
  return profile.validation.some(({ argv }) => argv.some((word) => word.includes("vitest")));
}

/** Few fixes come with a snapshot, so their failing comparisons are first turned into ones. */
export const toSnapshots = atFailures(
  (line) =>
    line.replace(/\.(?:toBe|to(?:Strict)?Equal|toMatchObject|eql?|equal)\(.*\);$/, ".toMatchSnapshot();"),
  1,
);
