import { symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { openRepository } from "../../src/base/git/repository.ts";
import { profileSchema } from "../../src/base/schemas/profile.ts";
import { policySchema } from "../../src/workspaces/config-schema.ts";
import { detectProfile } from "../../src/workspaces/detect/profile.ts";
import { createRepo, scratch } from "../support/repo.ts";
import { setEnv } from "../validation/support.ts";

async function detect(files, untracked = {}) {
  const repo = createRepo(files);
  repo.write(untracked);
  const detected = await detectProfile(await openRepository(repo.root));
  if (!detected) return undefined;
  const { preparation, validation, cache } = profileSchema.parse(detected.profile);
  const steps = [...preparation, ...validation].map(({ argv }) => argv.join(" "));
  const { commands = {} } = policySchema.parse({ commands: detected.commands });
  const lines = Object.entries(commands).map(([name, command]) => [
    name,
    Array.isArray(command) ? command.join(" ") : command,
  ]);
  return { ...detected, steps, cache, commands: Object.fromEntries(lines) };
}

const manifest = (scripts = {}, rest = {}) =>
  JSON.stringify({ scripts: { test: "vitest", ...scripts }, ...rest });
const npm = (scripts?, rest?) => ({ "package.json": manifest(scripts, rest), "package-lock.json": "{}" });
const NPM_CI = "npm ci --no-audit --no-fund";
const CMAKE_BUILD = `cmake --build build --config Debug --parallel ${availableParallelism()}`;
const CTEST = "ctest --test-dir build -C Debug --output-on-failure --no-tests=error";
const VENV = "python3 -m venv .venv";
const PYTEST = ".venv/bin/python -m pytest";

test.each([
  [
    npm({ lint: "eslint .", typecheck: "tsc" }),
    [NPM_CI, "npm run typecheck", "npm run lint", "npm run test"],
  ],
  [npm({ lint: "eslint --fix .", build: "tsc" }), [NPM_CI, "npm run test"]],
  [npm({ lint: "eslint .", test: "npm run lint && jest --watchAll=false" }), [NPM_CI, "npm run test"]],
  [npm({ test: 'echo "Error: no test specified" && exit 1', build: "tsc" }), [NPM_CI, "npm run build"]],
  [{ ...npm(), "package.json": `\uFEFF${manifest()}`, Makefile: "test:\n" }, [NPM_CI, "npm run test"]],
  [{ "package.json": manifest(), "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile", "pnpm run test"]],
  [
    { ...npm({}, { packageManager: "yarn@1.22.22" }), "yarn.lock": "" },
    ["yarn install --frozen-lockfile", "yarn run test"],
  ],
  [
    {
      "tests/test_a.py": "",
      "requirements.txt": "",
      "requirements-dev.txt": "",
      "requirements-docs.txt": "",
    },
    [VENV, ".venv/bin/python -m pip install pytest -r requirements-dev.txt -r requirements.txt", PYTEST],
  ],
  [
    {
      "tests/test_a.py": "",
      "pyproject.toml": `[project]\nname = "a"\n[project.optional-dependencies]\ntest = []\ndocs = []\n[dependency-groups]\ndev = ["mock>1"]`,
    },
    [VENV, ".venv/bin/python -m pip install pytest mock>1 -e .[test]", PYTEST],
  ],
  [npm({ build: "tsc" }, { main: "dist/index.js" }), [NPM_CI, "npm run build", "npm run test"]],
  [npm({ build: "tsc" }, { exports: { ".": "./out/a.js" } }), [NPM_CI, "npm run build", "npm run test"]],
  [npm({ build: "tsc", pretest: "npm run build" }, { main: "dist/index.js" }), [NPM_CI, "npm run test"]],
  [{ ...npm({ build: "tsc" }, { main: "./lib/index" }), "lib/index.js": "" }, [NPM_CI, "npm run test"]],
  [
    {
      "package.json": manifest({ lint: "oxlint" }),
      "packages/a/package.json": manifest({ build: "tsc" }),
      "pnpm-workspace.yaml": "",
      "pnpm-lock.yaml": "",
    },
    ["pnpm install --frozen-lockfile", "pnpm --recursive run build", "pnpm run lint", "pnpm run test"],
  ],
  [
    { "package.json": manifest(), "yarn.lock": "", ".yarnrc.yml": "" },
    ["yarn install --immutable", "yarn run test"],
  ],
  [
    {
      Makefile: "test:\n\t./demo\n",
      "CMakeLists.txt": [
        'option(SHOP_BUILD_TESTS "" OFF)',
        'OPTION(ENABLE_SHOP_TEST "" OFF)',
        ...["SHOP_NO_TESTS", "NO_TESTS", "SHOP_CUDA_TEST", "LATEST"].map((name) => `option(${name} "" OFF)`),
        "  enable_testing()",
      ].join("\r\n"),
    },
    ["cmake -S . -B build -DSHOP_BUILD_TESTS=ON -DENABLE_SHOP_TEST=ON", CMAKE_BUILD, CTEST],
  ],
  [
    { "CMakeLists.txt": "add_subdirectory(tests)", "tests/CMakeLists.txt": "include(CTest)" },
    ["cmake -S . -B build", CMAKE_BUILD, CTEST.replace("build", "build/tests")],
  ],
  [{ Makefile: "test:\n", "CMakeLists.txt": "# enable_testing()" }, ["make test"]],
  [
    { "pom.xml": "", mvnw: "" },
    [expect.stringMatching(/^\.\/mvnw .* -Dtest=\*Test\*#/), "./mvnw --batch-mode --offline test"],
  ],
  [
    { "build.gradle.kts": "" },
    ["gradle --no-daemon test --test-dry-run", "gradle --no-daemon --offline test"],
  ],
  [
    {
      "build.gradle": "",
      gradlew: "",
      "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=gradle-8.2.1-bin.zip",
    },
    ["./gradlew --no-daemon testClasses", "./gradlew --no-daemon --offline test"],
  ],
  [
    { "Cargo.toml": "", "Cargo.lock": "" },
    ["cargo fetch --locked", "cargo test --workspace --offline --locked"],
  ],
  [{ "go.mod": "", "tools/x/test_a.py": "" }, ["go mod download", "go test ./..."]],
  [{ Makefile: "test := 1\n.PHONY: test\nall check: app\n\t./app test: x\n" }, ["make check"]],
])("project %# gets its steps", async (files, steps) => {
  expect((await detect(files))?.steps).toEqual(steps);
});

test.each([
  [null],
  [{ "README.md": "" }],
  [{ "package.json": "[" }],
  [{ "setup.py": "" }],
  [{ Makefile: "all:\n" }],
])("with nothing to test, there is no profile: %j", async (files) =>
  expect(await detect(files, npm())).toBeUndefined(),
);

test("a lock file that is not committed does not count, because no worktree would have it", async () => {
  expect(await detect({ "package.json": manifest() }, { "package-lock.json": "{}" })).toMatchObject({
    steps: ["npm install --no-package-lock --no-audit --no-fund", "npm run test"],
    cache: { outputs: ["node_modules"], key_files: ["**/package.json"] },
    notes: [expect.stringContaining("No lock file")],
  });
});

test("uv.lock is used only where uv is installed", async () => {
  const files = {
    "test_a.py": "",
    "pyproject.toml": '[dependency-groups]\ntest = ["pytest"]\ndev = ["ruff>=0.5"]',
    "uv.lock": 'name = "pytest"\n',
  };
  const bin = scratch();
  symlinkSync(which.sync("git"), join(bin, "git"));
  setEnv({ PATH: bin });
  expect(await detect(files)).toMatchObject({
    steps: [VENV, ".venv/bin/python -m pip install pytest", PYTEST],
    notes: [expect.stringContaining("uv is not installed")],
  });
  writeFileSync(join(bin, "uv"), "", { mode: 0o755 });
  expect(await detect(files)).toMatchObject({
    steps: ["uv sync --locked --group test", PYTEST],
    commands: {
      test: `${PYTEST} {paths}`,
      format: ".venv/bin/python -m ruff format .",
      lock: { argv: ["uv", "lock"] },
    },
  });
});

const BIN = "node_modules/.bin";

test.each([
  [
    { test: "mocha --require test/env.js --check-leaks test/ test/a.js" },
    `${BIN}/mocha --require test/env.js --check-leaks {paths}`,
  ],
  [{ test: "eslint . && NODE_ENV=test nyc mocha 'test/**/*.js'" }, `env NODE_ENV=test ${BIN}/mocha {paths}`],
  [{ test: "pnpm unit", unit: "cross-env A=1 vitest run" }, `${BIN}/cross-env A=1 ${BIN}/vitest run {paths}`],
  [{ test: "node --import tsx --test ./test" }, "node --import tsx --test {paths}"],
  [{ test: "playwright test" }, `${BIN}/playwright test {paths}`],
  [{ test: "jest", pretest: "tsc" }, "npm run test -- {paths}"],
  [{ test: "jest $ARGS" }, "npm run test -- {paths}"],
  [{ test: "node test/a.js" }, "npm run test -- {paths}"],
  [{ test: "npm test" }, "npm run test -- {paths}"],
])("the scripts %j give a command for chosen test files", async (scripts, command) => {
  const detected = await detect({ ...npm(scripts), "test/env.js": "", "test/a.js": "" });
  expect(detected?.commands.test).toBe(command);
});

test("only the command that updates the lock file has the network, and it skips the frozen install", async () => {
  const detected = await detect(
    npm({ format: "prettier --check ." }, { devDependencies: { prettier: "3" } }),
  );
  expect(detected?.commands).toEqual({
    test: `${BIN}/vitest {paths}`,
    "update-snapshots": `${BIN}/vitest {paths} -u`,
    format: `${BIN}/prettier --write .`,
    lock: {
      argv: expect.arrayContaining(["--package-lock-only", "--ignore-scripts"]),
      network: true,
      prepare: false,
    },
  });
});

test("several toolchains share one cache, unless one can have none, and each has its own commands", async () => {
  const both = await detect({ ...npm(), "test_a.py": "" });
  expect(both?.cache?.outputs).toEqual(["node_modules", ".venv", "*.egg-info"]);
  expect(Object.keys(both?.commands)).toEqual([
    "test-npm",
    "update-snapshots-npm",
    "lock-npm",
    "test-pytest",
  ]);
  expect(await detect({ ...npm(), "CMakeLists.txt": "include(CTest)" })).toMatchObject({
    cache: undefined,
    uncached: expect.stringContaining("CMake"),
  });
});
