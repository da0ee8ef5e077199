import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { detect } from "./detect-support.ts";

const FILE = ".github/workflows/ci.yml";
const scripts = {
  test: "jest",
  check: "tsc",
  validate: "publint",
  ship: "npm publish",
  format: "prettier --write .",
  tidy: "prettier -w src test",
  dev: "tsc --watch",
};
const NPM = { "package.json": JSON.stringify({ scripts }), "package-lock.json": "{}" };
const job = (steps, rest = {}) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((run) => (typeof run === "string" ? { run } : run)),
  ...rest,
});
const workflow = (jobs, on: any = ["push", "pull_request"]) => ({ [FILE]: stringify({ on, jobs }) });
const ci = (steps, rest?) => workflow({ main: job(steps, rest) });
const node = (version) => ({ uses: "actions/setup-node@v4", with: { "node-version": version } });

test.each([
  [
    { ...NPM, ...ci(["npm ci", "npm run check && npm run validate", "npm test"]) },
    ["npm run check", "npm run validate", "npm test"],
  ],
  [{ ...NPM, ...ci(["npm run validate"]) }, ["npm run validate", "npm run check", "npm run test"]],
  [
    {
      ...NPM,
      [FILE]:
        "\uFEFFon: pull_request\r\njobs:\r\n  a:\r\n    steps:\r\n      - run: |\r\n          # A comment\r\n          npm test \\\r\n            -- --ci\r\n",
    },
    ["npm test -- --ci"],
  ],
  [{ ...NPM, ...ci(["export TZ=UTC", "export A=1\nB=2 npm test"]) }, ["env A=1 B=2 npm test"]],
  [
    { ...NPM, ...ci(["npm run format", "git diff --exit-code", "npm test"]) },
    ["bash -eo pipefail -c npm run format && git diff --exit-code", "npm test"],
  ],
  [
    { ...NPM, ...ci(["npm run ${{ matrix.task }}"], { strategy: { matrix: { task: ["check", "test"] } } }) },
    ["npm run check", "npm run test"],
  ],
  [
    {
      ...NPM,
      ...ci([
        { run: "npm run check", if: "github.event_name == 'push'" },
        { run: "npm test", if: "${{ !cancelled() }}" },
      ]),
    },
    ["npm test"],
  ],
  [
    { ...NPM, ...workflow({ main: job(["npm run validate", "npm test"]) }, { push: { tags: ["v*"] } }) },
    ["npm run check", "npm run test"],
  ],
  [
    {
      ...NPM,
      ...workflow({ main: { uses: "./.github/workflows/shared.yml", with: { script: "validate" } } }),
      ".github/workflows/shared.yml": stringify({
        on: { workflow_call: {} },
        jobs: { a: job(["npm run ${{ inputs.script }}", { uses: "./.github/test" }]) },
      }),
      ".github/test/action.yml": stringify({ runs: { steps: [{ run: "npm test" }] } }),
    },
    ["npm run validate", "npm test"],
  ],
  [
    {
      "web/package.json": NPM["package.json"],
      ...ci(["npm test"], { defaults: { run: { "working-directory": "./web" } } }),
    },
    ["sh -c cd web && npm test"],
  ],
  [
    { "go.mod": "", ...ci(['test -z "$(gofmt -l .)"', "go test -race ./..."]) },
    ['bash -eo pipefail -c test -z "$(gofmt -l .)"', "go test -race ./..."],
  ],
  [
    { "Cargo.toml": "", ...ci(["rustup update", "cargo fmt --check", "cargo test --release"]) },
    ["cargo fmt --check", "cargo test --release"],
  ],
  [{ "pom.xml": "", "build.gradle": "", ...ci(["mvn verify"]) }, ["mvn --batch-mode --offline verify"]],
  [
    { "pom.xml": "", "build.gradle": "", gradlew: "", ...ci(["./gradlew check"]) },
    ["./gradlew --no-daemon --offline check"],
  ],
  [
    { "setup.py": "", ...ci(["uv run --with mypy mypy .", "poetry run pytest -q"]) },
    [".venv/bin/python -m mypy .", ".venv/bin/python -m pytest -q"],
  ],
  [
    {
      ...NPM,
      ".gitlab-ci.yml": `
include: [{ local: /ci/base.yml }]
.setup: { script: [npm ci] }
unit: { extends: .base, script: [!reference [.setup, script], npm test] }
types: { script: npm run check, rules: [{ if: $CI_PIPELINE_SOURCE == "merge_request_event" }] }
tagged: { script: npm run validate, only: [tags] }
manual: { script: npm run validate, when: manual }
live: { script: npm run validate, environment: production }`,
      "ci/base.yml": ".base: { variables: { TZ: UTC } }",
    },
    ["env TZ=UTC npm test", "npm run check"],
  ],
  [
    {
      ...NPM,
      ...ci(
        [
          'if [ "${{ matrix.mode }}" == "a" ]; then\n  X=1\nelif [ ${{ matrix.mode }} != b ]; then X=2\nelse\n  X=3\nfi\n[ "${{ matrix.mode }}" = a ] && npm run check\nnpm test',
        ],
        { strategy: { matrix: { mode: ["b"] } } },
      ),
    },
    ["env X=3 npm test"],
  ],
  [
    { ...NPM, ...ci(['if [ "$CI" = true ]; then npm test; fi']) },
    ['bash -eo pipefail -c if [ "$CI" = true ]; then npm test; fi'],
  ],
  [
    {
      "go.mod": "",
      ".travis.yml": `env: ['A="1 2"', A=3]\nscript: [go test -cover, go vet ./..., $HOME/bin/goveralls]\ndeploy: { script: make }`,
    },
    ["env A=1 2 go test -cover", "env A=1 2 go vet ./..."],
  ],
  [{ ...NPM, ...ci(["npm test"]), ".travis.yml": "script: npm run validate" }, ["npm test"]],
  [
    { "setup.py": "", ...ci(["pytest", "pyright"]) },
    [".venv/bin/python -m pytest", 'bash -eo pipefail -c PATH="$PWD/.venv/bin:$PATH"; pyright'],
  ],
])("CI %# gives its checks", async (files, checks) => {
  expect((await detect(files)).checks).toEqual(checks);
});

test.each([
  ["npm publish", "deploys"],
  ["npm run ship", "deploys"],
  ["make check", "deploys"],
  ["./check.sh", "deploys"],
  ["npm run check && git push", "deploys"],
  [{ run: "npm run validate", env: { KEY: "${{ secrets.KEY }}" } }, "secret"],
  ["npm run validate -- ${{ secrets.KEY }}", "secret"],
  ["npm run validate -- $KEY", "$KEY, which only CI sets"],
  [{ run: "npm run validate", "continue-on-error": true }, "lets it fail"],
  ["npm audit", "network"],
  ["docker build .", "containers"],
  ["npm run format", "rewrites"],
  ["npm run lint:fix", "rewrites"],
  ["npm run tidy", "rewrites"],
  ["CC=clang make test", "clang is not installed"],
  ["ls | xargs -n1 npm publish", "deploys"],
  ["pnpm exec vercel --prod", "deploys"],
  ["npm run dev", "does not end"],
  ["npx some-linter", "some-linter is not installed"],
  ["shellcheck a.sh", "shellcheck is not installed"],
  ["frobnicate", "not known as a check"],
  [{ uses: "someone/linter@v1" }, "is an action"],
])("%j is left out, with the reason", async (step, why) => {
  const files = {
    ...NPM,
    Makefile: "check: up\n\ttrue\nup:\n\t@twine upload x\n",
    "check.sh": "#!/bin/sh\naws s3 sync . s3://x",
    ...ci(["npm test", step]),
  };
  const { checks, left_out } = await detect(files, { lacks: ["shellcheck", "clang"] });
  expect(checks.filter((check) => check !== "npm run check")).toEqual(["npm test"]);
  expect(left_out).toEqual([expect.stringContaining(`(${FILE}, job main): `)]);
  expect(left_out[0]).toContain(why);
});

test("tests that need a secret do not come back as the toolchain's default", async () => {
  const { checks } = await detect({
    ...NPM,
    ...ci([{ run: "npm test", env: { KEY: "${{ secrets.KEY }}" } }]),
  });
  expect(checks).toEqual(["npm run check"]);
});

test("a matrix is run once, nearest to what is installed, and a version that differs is named", async () => {
  const steps = [
    node("${{ matrix.node }}"),
    "npm test -- --v=${{ matrix.node }}",
    { run: "npm run check", if: "matrix.node == 18" },
  ];
  const files = { ...NPM, ...ci(steps, { strategy: { matrix: { node: [18, 20, 24] } } }) };
  expect(await detect(files, { versions: { node: "20.1.0" } })).toMatchObject({
    checks: ["npm test -- --v=20", "npm run check"],
    steps_from: { "npm run check": `${FILE}, job main`, "npm ci": "package.json" },
    notes: [],
  });
  const notes = async (more) => (await detect({ ...files, ...more }, { versions: { node: "21.1.0" } })).notes;
  expect(await notes({})).toEqual(["CI asks for node 18 or 20 or 24, and 21.1.0 is installed."]);
  expect(await notes({ ".nvmrc": "v22\n" })).toEqual([".nvmrc asks for node v22, and 21.1.0 is installed."]);
});

test("a matrix's own version decides where a script installs the toolchain, and no change of packages is a check", async () => {
  const include = [{ "node-version": "0.8", rm: "nyc" }, { "node-version": "20.9" }];
  const steps = [
    { run: "npm rm --save-dev ${{ matrix.rm }}", if: "matrix.rm != ''" },
    "npm test -- ${{ matrix.node-version }}",
  ];
  const files = { ...NPM, ...ci(steps, { strategy: { matrix: { include } } }) };
  expect((await detect(files, { versions: { node: "20.1.0" } })).checks).toEqual(["npm test -- 20.9"]);
});

test("tox's installs go to preparation, and its commands are the checks", async () => {
  const tox =
    "[tox]\nenvlist = py{39,311}-new,lint\n[testenv:lint]\ncommands = flake8\n[testenv]\ndeps =\n  new: six>1\n  old: six<1\ncommands = pytest {posargs:-x}\n";
  const { steps } = await detect(
    { "tox.ini": tox, "requirements.txt": "", ...ci(["pip install tox", "tox"]) },
    { versions: { python: "3.11.2" } },
  );
  expect(steps.slice(1)).toEqual([
    ".venv/bin/python -m pip install six>1 pytest flake8 -r requirements.txt",
    ".venv/bin/python -m pytest -x",
    expect.stringContaining(".venv/bin/python -m flake8"),
  ]);
});

test("of a compiled matrix, the first choice that has its compiler is built and run", async () => {
  const steps = [
    "cmake -S $GITHUB_WORKSPACE/test -B out -DCMAKE_C_COMPILER=${{ matrix.cc }}",
    "cmake --build out",
    "./out/unit_test",
  ];
  const files = ci(steps, { strategy: { matrix: { cc: ["clang", "gcc", "tcc"] } } });
  expect((await detect(files, { lacks: ["clang"] })).checks).toEqual([
    "cmake -S ./test -B out -DCMAKE_C_COMPILER=gcc",
    ...steps.slice(1),
  ]);
  expect((await detect(files, { lacks: ["clang", "gcc", "tcc"] })).profile).toBeUndefined();
});

test("the installed compiler stands in for another version, and making a folder is no check", async () => {
  const files = ci(["cmake -E make_directory out", "cmake -B out -DCMAKE_C_COMPILER=gcc-10", "./out/a_test"]);
  expect((await detect(files, { lacks: ["gcc-10"] })).checks).toContain(
    "cmake -B out -DCMAKE_C_COMPILER=gcc",
  );
  expect((await detect(files, { lacks: ["gcc-10", "gcc"] })).profile).toBeUndefined();
});

test("CMake gets the project's switches that CI passes in a variable", async () => {
  const { steps } = await detect({
    "CMakeLists.txt": 'option(UTILS "" OFF)\nenable_testing()',
    ...ci([
      'FLAGS="-DUTILS=ON -DOTHER=ON"\ncmake -B build $FLAGS || (rm -rf build && cmake -B build $FLAGS)\nctest',
    ]),
  });
  expect(steps[0]).toBe("cmake -S . -B build -DUTILS=ON");
});

test("CI's services are started where their programs are installed, and otherwise the tests are left out", async () => {
  const services = { db: { image: "postgres:16", ports: ["5433:5432"] }, cache: { image: "redis" } };
  const env = { DB: "postgres://u:p@db:${{ job.services.db.ports[5432] }}/x", REDIS_HOST: "cache" };
  const files = { ...NPM, ...ci(["npm run check", { run: "npm test", env }], { services }) };
  expect(await detect(files)).toMatchObject({
    profile: {
      services: [
        { name: "postgres", port: 5433 },
        { name: "redis", port: 6379 },
      ],
    },
    checks: ["npm run check", "env DB=postgres://u:p@127.0.0.1:5433/x REDIS_HOST=127.0.0.1 npm test"],
  });
  expect(await detect(files, { lacks: ["postgres"] })).toMatchObject({
    checks: ["npm run check"],
    left_out: [expect.stringContaining("service postgres, which is not installed")],
    notes: [expect.stringContaining("No step runs tests")],
  });
});

test("a CI file of any shape gives a profile that loads", async () => {
  const keys = fc.constantFrom(
    "steps",
    "run",
    "uses",
    "if",
    "with",
    "env",
    "strategy",
    "matrix",
    "include",
    "services",
    "script",
    "extends",
    "rules",
    "a",
  );
  const words = fc.constantFrom(
    "npm test",
    "${{",
    "}}",
    "'",
    '"',
    "&&",
    "if",
    "cd ..",
    "\n",
    "$(",
    "\0",
    "a",
    "|",
    "tox",
    "make",
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.array(words).map((all) => all.join(" ")),
      fc.constant(null),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(keys, tie("value"), { maxKeys: 4 }),
    ),
  }));
  const property = fc.asyncProperty(value, value, async (a, b) => {
    const files = {
      ...NPM,
      ...workflow({ a, b: job([b]) }),
      ".gitlab-ci.yml": stringify({ a, b: { script: b } }),
    };
    expect((await detect(files)).checks.length).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("CI's further CMake configurations are named as left out", async () => {
  const { steps, left_out } = await detect({
    "CMakeLists.txt": "enable_testing()",
    ...ci([
      "cmake -B static",
      "cmake --build static",
      "ctest --test-dir static",
      "cmake -B shared -DBUILD_SHARED_LIBS=ON",
      "ctest --build-and-test test consumer",
    ]),
  });
  expect(steps[0]).toBe("cmake -S . -B build");
  expect(left_out).toEqual([
    `cmake -B shared -DBUILD_SHARED_LIBS=ON; ctest --build-and-test test consumer (${FILE}, job main): only CI's first configuration is built.`,
  ]);
});

test("Meson's action runs as Meson", async () => {
  const { checks } = await detect(ci([{ uses: "BSFishy/meson-build@v1", with: { action: "test" } }]));
  expect(checks).toEqual(["meson setup build", "meson test -C build"]);
});

test.each([
  ["flake8", "flake8 {} +"],
  ["python -m flake8 . --count", "flake8 --count {} +"],
  ["pycodestyle --max-line-length 100", "pycodestyle --max-line-length 100 {} +"],
  ["flake8 --count src", undefined],
])("%s is kept out of the virtual environment", async (line, started) => {
  const { checks } = await detect({ "setup.py": "", ...ci([line]) });
  const beside = "find . -mindepth 1 -maxdepth 1 ! -name .venv ( -type d -o -name *.py ) -exec";
  expect(checks).toEqual([
    started ? `${beside} .venv/bin/python -m ${started}` : `.venv/bin/python -m ${line}`,
  ]);
});

test.each(["src", "."])("tox's site-packages is the folder that holds the project's: %s", async (folder) => {
  const tox =
    "[testenv]\nchangedir = .tox\ncommands = pytest --doctest-modules {env_site_packages_dir}/app\n";
  const source = folder === "." ? "app/a.py" : "src/app/a.py";
  const { checks } = await detect({ "tox.ini": tox, "setup.py": "", [source]: "", ...ci(["tox"]) });
  expect(checks).toEqual([`.venv/bin/python -m pytest --doctest-modules ${folder}/app`]);
});

const CRATE = { "Cargo.toml": "[package]", "Cargo.lock": "" };
const rustTargets = ["x86_64-unknown-linux-gnu", "wasm32-unknown-unknown"];

test.each([
  ["cargo test --target x86_64-unknown-linux-gnu", undefined],
  ["cargo build --target-dir out", undefined],
  ["cargo run -- --target elsewhere", undefined],
  ["cargo check --target=wasm32-unknown-unknown", undefined],
  ["cargo test --target=wasm32-unknown-unknown", "it runs code for another platform"],
  ["cargo build --target aarch64-unknown-linux-gnu", "target aarch64-unknown-linux-gnu is not installed"],
  ["CARGO_BUILD_TARGET=i686-unknown-linux-musl cargo build", "i686-unknown-linux-musl is not installed"],
  ["GOOS=plan9 go vet ./...", undefined],
  ["GOOS=plan9 go test -c", undefined],
  ["GOOS=plan9 go test ./...", "it runs code for another platform"],
  ["GOARCH=mips go run .", "it runs code for another platform"],
])("a step for some platform is taken only if this machine can do it: %s", async (command, why) => {
  const files = { ...(command.includes("cargo") ? CRATE : { "go.mod": "module a" }), ...ci([command]) };
  const { checks, left_out } = await detect(files, { rustTargets });
  expect(checks.some((check) => check.endsWith(command))).toBe(why === undefined);
  expect(left_out).toEqual(why === undefined ? [] : [expect.stringContaining(why)]);
});

test("of a matrix that builds releases, only this machine's choice runs, and not the folder for its package", async () => {
  const build = {
    uses: "actions-rs/cargo@v1",
    with: { "use-cross": "${{ matrix.cross }}", command: "test", args: "--target=${{ matrix.target }}" },
  };
  const include = [{ target: "arm-unknown-linux-gnueabihf", cross: true }, { target: rustTargets[0] }];
  const files = {
    ...CRATE,
    ...ci([build, 'OUT=dist\nmkdir -p "$OUT"'], { strategy: { matrix: { include } } }),
  };
  const { checks, left_out } = await detect(files, { rustTargets });
  expect(checks).toEqual([`cargo test --target=${rustTargets[0]}`]);
  expect(left_out).toEqual([expect.stringMatching(/^cross test .*it needs containers/)]);
});

test.each([
  "cargo run --manifest-path test_features/Cargo.toml",
  "cargo build -p test-utils",
  "cargo clippy --features test",
])("a build that only names a test does not stand for the tests: %s", async (command) => {
  const { checks } = await detect({ ...CRATE, ...ci([command]) });
  expect(checks).toEqual([command, "cargo test --workspace --offline --locked"]);
});

test("a feature in a list is no release", async () => {
  const command = "cargo test --features std,release_max_level_off";
  expect((await detect({ ...CRATE, ...ci([command]) })).checks).toEqual([command]);
});

test("a script is taken only if its shell is installed", async () => {
  const files = { ...CRATE, "ci/check": "#!/usr/bin/env zsh\ntrue\n", ...ci(["ci/check", "cargo test"]) };
  expect((await detect(files)).checks).toEqual(["ci/check", "cargo test"]);
  expect(await detect(files, { lacks: ["zsh"] })).toMatchObject({
    checks: ["cargo test"],
    left_out: [expect.stringContaining("zsh is not installed")],
  });
});

test.each([
  "npm run check -- --targets build,deploy",
  "npm run check -- lint,release",
  "cargo publish -F std",
])("a task in a list may still publish: %s", async (command) => {
  const { checks, left_out } = await detect({
    ...(command.startsWith("npm") ? NPM : CRATE),
    ...ci([command]),
  });
  expect(checks).not.toContain(command);
  expect(left_out).toEqual([expect.stringContaining("it deploys or publishes")]);
});

test("a program that cargo starts with `test` stands for the tests", async () => {
  const command = "cargo run -p xtask -- test";
  expect((await detect({ ...CRATE, ...ci([command]) })).checks).toEqual([command]);
});
