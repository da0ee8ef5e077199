import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/workspaces/config.ts";
import { configLocation } from "../../src/workspaces/locations.ts";
import { resolveWorkspace, rulesOf } from "../../src/workspaces/workspace.ts";
import { createSite } from "../support/gate.ts";
import { scratch } from "../support/repo.ts";

function load(content, folder = scratch()) {
  const file = join(folder, "config.json");
  writeFileSync(file, content);
  return loadConfig({ file, named: true });
}

function refusal(content) {
  const folder = scratch();
  try {
    load(content, folder);
  } catch (error: any) {
    expect(error.code).toBe("INVALID_CONFIGURATION");
    expect(error.message).toContain(join(folder, "config.json"));
    return `${error.message} ${error.hint}`;
  }
  throw new Error("The configuration was accepted.");
}

const entry = (keys) => JSON.stringify({ workspaces: [{ root: "/p/app", ...keys }] }, null, 2);
const CLEAN = entry({ allow_write: true });

test.each([
  ["a byte order mark", `\uFEFF${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["tabs and blank lines", `\n\n${CLEAN.replaceAll("  ", "\t")}\n\n`],
  ["comments", `// mine\n${CLEAN.replace("true", "true /* for now */")} // end`],
  ["trailing commas", '{"workspaces": [{"root": "/p/app", "allow_write": true,},],}'],
  ["a bare array", '[{"id": "app", "root": "/p/app", "allow_write": true}]'],
  ["a trailing slash", CLEAN.replace("/p/app", "/p/app/")],
  ["dots and doubled slashes", CLEAN.replace("/p/app", "/p//x/../app/.")],
  ["escaped slashes", CLEAN.replace("/p/app", "\\/p\\/app")],
])("%s changes nothing", (_, content) => {
  expect(load(content).workspaces).toEqual([{ id: "app", root: "/p/app", allow_write: true }]);
});

test("a root may start with ~, be relative to the file, or lead through a link", () => {
  const folder = scratch();
  mkdirSync(join(folder, "real"));
  symlinkSync("real", join(folder, "link"));
  const roots = ["~/code/a", "~", "./b", "../c", "link", "~d", "mój projekt"];
  const { workspaces } = load(JSON.stringify(roots.map((root) => ({ root }))), folder);
  expect(workspaces.map(({ root }) => root)).toEqual([
    join(homedir(), "code/a"),
    homedir(),
    ...["b", "../c", "real", "~d", "mój projekt"].map((path) => join(folder, path)),
  ]);
});

test.each(["", "\uFEFF", "// nothing yet\n", "{}", "[]"])("%j is an empty configuration", (content) => {
  expect(load(content)).toMatchObject({ workspaces: [], projectRoots: [] });
});

test("only a file that was named must exist, and the flag comes before the variable", () => {
  expect(loadConfig(configLocation(undefined, {})).workspaces).toEqual([]);
  const env = { PATCHGATE_CONFIG: "~/variable.json" };
  expect(() => loadConfig(configLocation(undefined, env))).toThrow(
    `${homedir()}/variable.json: no such file`,
  );
  expect(configLocation("/flag.json", env).file).toBe("/flag.json");
  expect(() => loadConfig({ file: scratch(), named: false })).toThrow("EISDIR");
});

test.each([
  [
    entry({ allow_writes: true }),
    /line 5: workspaces\[0\]: unknown key "allow_writes" \(did you mean "allow_write"/,
  ],
  [entry({ allowWrite: true }), /did you mean "allow_write"/],
  [
    entry({ allow_write: "true" }),
    /line 5: workspaces\[0\]\.allow_write: must be true or false, without quotes/,
  ],
  [entry({ root: undefined, id: "a" }), /line 3: workspaces\[0\]\.root: is required/],
  [entry({ root: "" }), /workspaces\[0\]\.root/],
  [entry({ kind: "projectroot" }), /workspaces\[0\]\.kind: must be "project_root"/],
  [entry({ kind: "project_root", allow_write: true }), /unknown key "allow_write"/],
  [entry({ approval: "Human" }), /approval: .*"word"\|"human"/],
  [entry({ validation: { validation: [] } }), /validation\.validation: A profile needs at least one/],
  [entry({ commands: { test: "npm test" } }), /commands\.test: must be a list of words/],
  [entry({ commands: { test: ["{paths}"] } }), /commands\.test: \{paths\} cannot be the program/],
  [entry({ commands: { lock: { argv: ["a"], netwrok: true } } }), /did you mean "network"/],
  [entry({ commands: { lock: { argv: ["a"], network: "yes" } } }), /commands\.lock.*"network": true/],
  ['[\n{"root": "/a"},\n{"root": 7}]', /line 3: workspaces\[1\]\.root: .*expected string/],
  ['{"workspace": []}', /did you mean "workspaces"/],
  ['{"__proto__": {"require_pass": true}}', /__proto__/],
  ["null", /expected object/],
  ['[{"root": "/a/app"}, {"root": "/b/app"}]', /workspaces\[1\]\.id: .*its own "id"/],
  ['[{"id": "a", "root": "/a"}, {"id": "b", "root": "/a/"}]', /workspaces\[1\]\.root: .*Keep one entry/],
  [
    '[{"kind": "project_root", "root": "/a"}, {"kind": "project_root", "root": "/a", "approval": "human"}]',
    /workspaces\[1\]\.root: another project root/,
  ],
  [entry({ root: `/${"x".repeat(5000)}` }), /workspaces\[0\]\.root: ENAMETOOLONG/],
])("a wrong key is refused with its place and the fix: %#", (content, expected) => {
  expect(refusal(content)).toMatch(expected);
});

test.each([
  [
    '{\r\n"workspaces": [{“root”: "/a"}]}',
    /line 2: invalid symbol at `“root”` \(U\+201C\).*straight double quotes/,
  ],
  ["[{'root': '/a'}]", /invalid symbol at `'root'`/],
  ['[{"root":\u00A0"/a"}]', /U\+00A0.*plain spaces/],
  ['[{"root": "/a"}\n{"root": "/b"}]', /line 2: comma expected/],
  ['{"workspaces": [', /at the end of the file/],
  ["{}\n{}", /line 2: end of file expected/],
  [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), /saved as UTF-8/],
  [Buffer.from(entry({ root: "/p/café" }), "latin1"), /saved as UTF-8/],
])("text that is not JSON is refused with its line: %#", (content, expected) => {
  expect(refusal(content)).toMatch(expected);
});

test("a key that is given twice is refused, since the later one would silently win", () => {
  expect(refusal('[{"root": "/a", "approval": "human",\n"approval": "word"}]')).toMatch(
    /line 2: \[0\]\.approval: the key is given twice/,
  );
  expect(refusal('{"workspaces": [{"root": "/a"}], "workspaces": []}')).toContain(
    "workspaces: the key is given",
  );
});

test.each([
  String.raw`[{"root": "C:\temp\new"}]`,
  String.raw`[{"root": "C:\Users\me"}]`,
  String.raw`[{"root": "code\repo"}]`,
  String.raw`[{"root": "\\nas\team"}]`,
  String.raw`{"protected_paths": ["build\release"]}`,
  String.raw`{"commands": {"t": ["tools\test.cmd"]}}`,
  String.raw`{"commands": {"t": ["run", "D:\build"]}}`,
  String.raw`{"executors": {"codex": {"env": {"CODEX_HOME": "C:\tools"}}}}`,
])("single backslashes are refused even where they form escapes: %s", (content) => {
  expect(refusal(content)).toContain('write "/" or "\\\\" for each backslash');
});

test("a script in an argument keeps its newlines", () => {
  const argv = ["sh", "-c", "make\n\tmake test"];
  const config = load(
    JSON.stringify({ commands: { t: argv }, validation: { validation: [{ name: "t", argv }] } }),
  );
  expect([config.commands?.t, config.validation?.validation[0].argv]).toEqual([argv, argv]);
});

test("an entry's keys win over the top level's, protected paths add up, and sidecars are protected", () => {
  const config = load(
    JSON.stringify({
      approval: "human",
      require_pass: true,
      protected_paths: ["*.lock", "vendor/"],
      workspaces: [{ root: "/p/app", require_pass: false, protected_paths: ["!yarn.lock"] }],
    }),
  );
  const [first] = config.workspaces;
  const workspace = resolveWorkspace(config, { ...first, source: "manual" }, first);
  expect(workspace).toMatchObject({ approval: "human", require_pass: false, allow_write: false });
  const paths = ["a.lock", "yarn.lock", "vendor/a", "config.json.validation-profiles.json", "a.json"];
  expect(paths.map((path) => rulesOf(workspace).isProtected(path))).toEqual([true, false, true, true, false]);
});

test("the server refuses a bad file on stderr, with exit code 2 and nothing on stdout", async () => {
  const site = createSite(undefined, { allow_writ: true });
  expect(await site.cli([site.configFile])).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(`${site.configFile}: line 1: workspaces[0]: unknown key "allow_writ"`),
  });
});
