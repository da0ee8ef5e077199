import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import { argvWithPaths, namedCommand } from "../../src/workspaces/commands.ts";
import { detect } from "./detect-support.ts";

const manifest = (scripts = {}, rest = {}) =>
  JSON.stringify({ scripts: { test: "vitest", ...scripts }, ...rest });
const npm = (scripts?, rest?) => ({ "package.json": manifest(scripts, rest), "package-lock.json": "{}" });
const NPM_CI = "npm ci --no-audit --no-fund";
const CMAKE_BUILD = `cmake --build build --config Debug --parallel ${availableParallelism()}`;
const CTEST = "ctest --test-dir build -C Debug --output-on-failure --no-tests=error";
const VENV = "python3 -m venv .venv";
const PIP = ".venv/bin/python -m pip install";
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
    [VENV, `${PIP} pytest mock>1`, `${PIP} -e .[test]`, PYTEST],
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
  [
    { "CMakeLists.txt": 'option(BUILD_TESTS "" ON)\noption(ENABLE_SSL_TESTS "" OFF)\nenable_testing()' },
    ["cmake -S . -B build", CMAKE_BUILD, CTEST],
  ],
  [
    {
      "CMakeLists.txt": `option(ENABLE_SSL_TESTS "" OFF)\nenable_testing()\nadd_subdirectory(tests)
        if(ENABLE_SSL_TESTS)\nadd_test(ssl ssl)\nendif()`,
    },
    ["cmake -S . -B build", CMAKE_BUILD, CTEST],
  ],
  [
    {
      "CMakeLists.txt":
        'option(ENABLE_X_TESTS "" OFF)\noption(ENABLE_SSL_TESTS "" OFF)\nif(ENABLE_X_TESTS)\nenable_testing()\nadd_subdirectory(tests)\nendif()',
    },
    ["cmake -S . -B build -DENABLE_X_TESTS=ON", CMAKE_BUILD, CTEST],
  ],
  [
    { "pom.xml": "", "build.gradle": "" },
    [expect.stringMatching(/^mvn /), "mvn --batch-mode --offline test"],
  ],
  [
    {
      "settings.gradle": "",
      "app/build.gradle": "android {\n}",
      "core/build.gradle": "",
      "core/src/test/A.kt": "",
    },
    [
      "gradle --no-daemon testDebugUnitTest --test-dry-run :core:test --test-dry-run",
      "gradle --no-daemon --offline testDebugUnitTest :core:test",
    ],
  ],
  [{ "package.json": "{}", "bun.lock": "", "a.test.ts": "" }, ["bun install --frozen-lockfile", "bun test"]],
  [npm({ test: "jest --watch", "test:ci": "jest" }), [NPM_CI, "npm run test:ci"]],
  [npm({ test: "mocha -w test/" }), [NPM_CI, "node_modules/.bin/mocha test/"]],
  [npm({ posttest: "npm audit" }), [NPM_CI, expect.stringContaining("npm run --ignore-scripts test")]],
  [npm({ test: "karma start" }), [NPM_CI, "node_modules/.bin/karma start --single-run"]],
  [npm({ test: "nodemon -x mocha", lint: "eslint" }), [NPM_CI, "npm run lint"]],
  [
    { "package.json": '{"workspaces":["p/*"]}', "yarn.lock": "", "p/a/package.json": manifest() },
    ["yarn install --frozen-lockfile", "npm run --workspaces --if-present test"],
  ],
  [
    {
      "web/package.json": manifest(),
      "web/package-lock.json": "",
      "api/go.mod": "",
      "examples/a/go.mod": "",
    },
    [
      "sh -c cd api && go mod download",
      `sh -c cd web && ${NPM_CI}`,
      "sh -c cd api && go test ./...",
      "sh -c cd web && npm run test",
    ],
  ],
  [
    { "manage.py": "", "shop/tests.py": "", "requirements.txt": "Django" },
    [VENV, `${PIP} -r requirements.txt`, ".venv/bin/python manage.py test"],
  ],
  [
    { "manage.py": "", "shop/tests.py": "", "requirements.txt": "pytest_django" },
    [VENV, `${PIP} pytest -r requirements.txt`, PYTEST],
  ],
  [
    {
      "test_a.py": "",
      "pyproject.toml":
        '[dependency-groups]\nbase = ["mock", {include-group = "test"}]\ntest = [{include-group = "base"}]',
    },
    [VENV, `${PIP} pytest mock`, PYTEST],
  ],
  [{ justfile: "test: build\n  ./check\n" }, ["just test"]],
  [{ "Taskfile.yml": "tasks:\n  test:\n    cmds: [./check]" }, ["task test"]],
  [{ "go.mod": "", "tools/x/test_a.py": "" }, ["go mod download", "go test ./..."]],
  [{ Makefile: "test := 1\n.PHONY: test\nall check: app\n\t./app test: x\n" }, ["make check"]],
])("project %# gets its steps", async (files, steps) => {
  expect((await detect(files))?.steps).toEqual(steps);
});

test.each([
  [{}],
  [{ "README.md": "" }],
  [{ "package.json": "[" }],
  [{ "setup.py": "" }],
  [{ Makefile: "all:\n" }],
])("with nothing to test, there is no profile: %j", async (files) =>
  expect((await detect(files)).profile).toBeUndefined(),
);

test("without a lock file, none is made", async () => {
  expect(await detect({ "package.json": manifest() })).toMatchObject({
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
  expect(await detect(files, { lacks: ["uv"] })).toMatchObject({
    steps: [VENV, `${PIP} pytest`, PYTEST],
    notes: [expect.stringContaining("uv is not installed")],
  });
  expect(await detect(files)).toMatchObject({
    steps: [
      "uv sync --locked --group test --no-install-workspace",
      "uv pip install pytest",
      "uv sync --locked --group test --inexact",
      PYTEST,
    ],
    commands: {
      test: `${PYTEST} {paths}`,
      format: ".venv/bin/python -m ruff format .",
      lock: { argv: ["uv", "lock"] },
    },
  });
});

test("Poetry installs from its lock file, and without Poetry pip installs the locked versions", async () => {
  const files = {
    "test_a.py": "",
    "pyproject.toml":
      '[tool.poetry]\npackage-mode = false\n[tool.poetry.group.dev.dependencies]\nPyYAML = "^6"',
    "poetry.lock": '[[package]]\nname = "pyyaml"\nversion = "6.0.1"\n',
  };
  expect((await detect(files)).steps).toContain("poetry install --no-interaction");
  expect((await detect(files, { lacks: ["poetry"] })).steps).toEqual([
    VENV,
    `${PIP} pytest PyYAML==6.0.1`,
    PYTEST,
  ]);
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
  [{ test: "node test/a.js" }, "npm run test"],
  [{ test: "npm test" }, "npm run test"],
  [{ test: "run-s test:*", "test:lint": "eslint .", "test:unit": "jest" }, `${BIN}/jest {paths}`],
  [{ test: "run-s build unit", build: "tsc", unit: "jest" }, "npm run test"],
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

test("several toolchains share one cache, and each has its own commands", async () => {
  const both = await detect({ ...npm(), "test_a.py": "" });
  expect(both?.cache?.outputs).toEqual(["node_modules", ".venv"]);
  expect(Object.keys(both?.commands)).toEqual([
    "test-npm",
    "update-snapshots-npm",
    "lock-npm",
    "test-pytest",
  ]);
});

const CRATES = { "Cargo.toml": "", "cli/Cargo.toml": "" };
const PACKAGES = {
  ...npm({ test: "turbo test" }, { workspaces: ["p/*"] }),
  "p/a/package.json": manifest(),
  "p/b/package.json": manifest({ test: "./check" }),
};

test.each([
  [CRATES, ["src/lib.rs"], "cargo test --workspace --offline"],
  [CRATES, ["tests/a.rs", "tests/b.rs"], "cargo test --offline --test=a --test=b"],
  [CRATES, ["tests/common/mod.rs"], "cargo test --workspace --offline"],
  [CRATES, ["cli/tests/a.rs"], "sh -c cd cli && cargo test --offline --test=a"],
  [CRATES, ["src/lib.rs", "tests/a.rs"], /different programs/],
  [PACKAGES, ["p/a/x y.test.js"], "sh -c cd p/a && npm exec --no -- vitest 'x y.test.js'"],
  [PACKAGES, ["p/a/-x.js"], "sh -c cd p/a && npm exec --no -- vitest ./-x.js"],
  [PACKAGES, ["p/b/x.test.js"], "sh -c cd p/b && npm run test"],
  [PACKAGES, ["x.test.js"], /cannot choose/],
  [{ "api/go.mod": "" }, ["api/db/a_test.go"], "sh -c cd api && go test ./db/..."],
  [{ "api/go.mod": "" }, [], "sh -c cd api && go test ././..."],
])("paths %# run those tests, or are refused", async (files, paths, expected) => {
  const command = namedCommand({ commands: (await detect(files)).written } as any, "test");
  const line = () =>
    argvWithPaths(
      command,
      paths.map((path) => ({ path, isFolder: false })),
    ).join(" ");
  if (typeof expected === "string") expect(line()).toBe(expected);
  else expect(line).toThrow(expected);
});
