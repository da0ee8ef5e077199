import { expect, test } from "vitest";
import { argvWithPaths, namedCommand } from "../../src/workspaces/commands.ts";
import { parseConfig } from "../../src/workspaces/config.ts";
import { resolveWorkspace } from "../../src/workspaces/workspace.ts";

function workspace(entry, top = {}) {
  const config = parseConfig(
    "/c.json",
    JSON.stringify({ ...top, workspaces: [{ root: "/p/app", ...entry }] }),
  );
  const [first] = config.workspaces;
  return resolveWorkspace(config, { ...first, source: "manual" }, first);
}

const given = (...paths) => paths.map((path) => ({ path, isFolder: path.endsWith("/") }));

const commands = {
  test: ["runner", "{paths}", "--label={paths}"],
  lock: { argv: ["lock"], network: true, prepare: false },
  offline: { argv: ["build"], network: false },
};

test("both forms of a command get their defaults", () => {
  const plain = workspace({ commands });
  expect(namedCommand(plain, "test")).toMatchObject({ takesPaths: true, network: false, prepare: true });
  expect(namedCommand(plain, "lock")).toMatchObject({ takesPaths: false, network: true, prepare: false });
  const online = workspace({ commands, sandbox_allow: { network: true } });
  expect(["test", "offline"].map((name) => namedCommand(online, name).network)).toEqual([true, false]);
});

test("only a whole element stands for the paths, and each path stays one argument", () => {
  const command = namedCommand(workspace({ commands }), "test");
  expect(argvWithPaths(command, given("a b.js", "$&"))).toEqual([
    "runner",
    "a b.js",
    "$&",
    "--label={paths}",
  ]);
  expect(argvWithPaths(command, [])).toEqual(["runner", "--label={paths}"]);
});

test.each([
  ["./{folder}/...", ["a/x_test.go", "a/y_test.go", "b.v2/", "top.go"], ["./a/...", "./b.v2/...", "././..."]],
  ["./{folder}/...", [], ["././..."]],
  [
    "--test={name}",
    ["tests/one.rs", "tests/two/", "./-$&{folder}.rs"],
    ["--test=one", "--test=two", "--test=-$&{folder}"],
  ],
  ["--test={name}", [], []],
  ["-Dtest={names}", ["a/ATest.java", "b/BTest.java"], ["-Dtest=ATest,BTest"]],
  ["-Dtest={names}", [], []],
])("with paths_as %s, %j become %j", (paths_as, paths, words) => {
  const command = namedCommand(workspace({ commands: { t: { argv: ["t", "{paths}"], paths_as } } }), "t");
  expect(argvWithPaths(command, given(...paths))).toEqual(["t", ...words]);
});

test.each([
  ["{name}", "fixed text"],
  ["--test={path}", "must hold {folder}"],
])("paths_as %s is refused", (paths_as, reason) => {
  expect(() => workspace({ commands: { t: { argv: ["t", "{paths}"], paths_as } } })).toThrow(reason);
});

test.each(["tset", "constructor", "__proto__"])("%s is not a command", (name) => {
  expect(() => namedCommand(workspace({ commands }), name)).toThrow(`no command named "${name}"`);
});
