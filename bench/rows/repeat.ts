import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compare, timed, type Target } from "../support/measure.ts";
import { commitFolder } from "../support/repository.ts";
import { connect, createSite, PROGRAM, scratch } from "../support/site.ts";
import { validating } from "./validate.ts";

/** A small project with one test. The first line of `edited` is `line(0)`, and each round changes it. */
interface Project {
  files: Record<string, string>;
  edited: string;
  line: (value: number) => string;
  preparation: string[];
  checks: string[];
  cache?: { outputs: string[] };
  target: Target;
}

const node = (manager: string, install: string): Project => ({
  files: {
    "package.json": '{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {"zod": "4.1.5"}}',
    "a.test.js": 'require("node:test")("a", () => require("zod").number().parse(require("./a.js")));\n',
  },
  edited: "a.js",
  line: (value) => `module.exports = ${value};`,
  preparation: [`${manager} ${install}`],
  checks: [`${manager} test`],
  cache: { outputs: ["node_modules"] },
  target: { atMost: 1.5, orMoreMs: 1000 },
});

const plugin = (name: string, version: string, more = ""): string =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version>${more}</plugin>`;

const DEBIAN = "<id>central</id><url>file:///usr/share/maven-repo</url>";

/** Debian's compiler plugin asks for a version of this that Debian does not have. */
const UTILS =
  "<dependencies><dependency><groupId>org.codehaus.plexus</groupId><artifactId>plexus-utils</artifactId><version>2.x</version></dependency></dependencies>";

/** With the plugins that Debian 12 has. Its Surefire idles for 10 s whenever it forks, which would hide all else. */
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>a</artifactId><version>1</version>
<properties><forkCount>0</forkCount><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<repositories><repository>${DEBIAN}</repository></repositories>
<pluginRepositories><pluginRepository>${DEBIAN}</pluginRepository></pluginRepositories>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1", UTILS)}${plugin("surefire", "2.22.3")}</plugins></build></project>`;

const PROJECTS = {
  go: {
    files: {
      "go.mod": "module app\n\ngo 1.18\n",
      "a_test.go":
        'package app\n\nimport (\n\t"net/http"\n\t"testing"\n)\n\nfunc TestA(t *testing.T) { t.Log(A, http.StatusText(200)) }\n',
    },
    edited: "a.go",
    line: (value) => `package app; const A = ${value}`,
    preparation: ["go mod download"],
    checks: ["go test ./..."],
    target: { atMost: 2 },
  },
  npm: node("npm", "install --no-package-lock --no-audit"),
  pnpm: node("pnpm", "install --no-lockfile"),
  python: {
    files: {
      "test_a.py":
        "import unittest, a\nclass A(unittest.TestCase):\n    def test(self): self.assertTrue(a.A)\n",
    },
    edited: "a.py",
    line: (value) => `A = ${value}`,
    preparation: ["python3 -m venv .venv"],
    checks: [".venv/bin/python -m unittest"],
    cache: { outputs: [".venv"] },
    target: { atMost: 1.5, orMoreMs: 1000 },
  },
  cargo: {
    files: {
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
      "Cargo.lock": 'version = 3\n\n[[package]]\nname = "app"\nversion = "1.0.0"\n',
    },
    edited: "src/lib.rs",
    line: (value) => `#[test] fn a() { assert!(${value} > 0); }`,
    preparation: ["cargo fetch --locked"],
    checks: ["cargo test --offline --locked"],
    target: { atMost: 3 },
  },
  cmake: {
    files: {
      "CMakeLists.txt":
        "cmake_minimum_required(VERSION 3.20)\nproject(a C)\nenable_testing()\nadd_executable(a a.c)\nadd_test(NAME a COMMAND a)\n",
    },
    edited: "a.c",
    line: (value) => `int main(void) { return !${value}; }`,
    preparation: ["cmake -S . -B build"],
    checks: ["cmake --build build", "ctest --test-dir build"],
    target: { atMost: 3 },
  },
  maven: {
    files: {
      "pom.xml": POM,
      "src/test/java/ATest.java":
        "public class ATest { @org.junit.Test public void a() { assert A.VALUE > 0; } }\n",
    },
    edited: "src/main/java/A.java",
    line: (value) => `class A { static int VALUE = ${value}; }`,
    preparation: [
      "mvn -B test -Dtest=*Test#none -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false",
    ],
    checks: ["mvn -B --offline test"],
    target: { atMost: 3 },
  },
} satisfies Record<string, Project>;

/** After one run on HEAD: the verdict on a one-line edit, against the same checks in a checkout that has run them. */
async function repeat(name: string, project: Project, rounds = 5): Promise<void> {
  const { files, edited, line, preparation, checks, cache, target } = project;
  const [root, warm] = [join(scratch, `repeat-${name}`), join(scratch, `repeat-${name}-warm`)];
  for (const folder of [root, warm]) {
    for (const [path, text] of Object.entries({ ...files, [edited]: `${line(1)}\n` })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
  }
  commitFolder(root);
  const byHand = (commands: string[]): void => {
    for (const [program = "", ...args] of commands.map((command) => command.split(" ")))
      execFileSync(program, args, { cwd: warm, stdio: "pipe" });
  };
  byHand([...preparation, ...checks]);

  const steps = (commands: string[]): object[] =>
    commands.map((each) => ({ name: each.slice(0, 40), argv: each.split(" ") }));
  // The further runs would overlap the other side's sample.
  const validation = {
    preparation: steps(preparation),
    validation: steps(checks),
    cache,
    evidence_seconds: 0,
  };
  const site = createSite(root, { validation });
  execFileSync(process.execPath, [PROGRAM, "validate"], { cwd: root, env: site.env, stdio: "pipe" });
  const server = await connect(site);
  const diff = (round: number): string =>
    `--- a/${edited}\n+++ b/${edited}\n@@ -1 +1 @@\n-${line(1)}\n+${line(round + 2)}\n`;
  const ours = validating(server, root, diff, (report) =>
    assert.equal(report.preparation_cache, cache && "hit"),
  );
  const baseline = (round: number): Promise<number> => {
    writeFileSync(join(warm, edited), `${line(round + 2)}\n`);
    return timed(() => byHand(checks));
  };
  await compare(`Repeat validation after a one-line edit, ${name}`, rounds, ours, baseline, target);
  await server.end();
}

export const REPEAT_ROWS = Object.fromEntries(
  Object.entries(PROJECTS).map(([name, project]) => [
    `repeat-${name}`,
    (rounds?: number) => repeat(name, project, rounds),
  ]),
);
