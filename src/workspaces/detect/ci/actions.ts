import { TOOLS, type Tool } from "../machine.ts";

type Inputs = Record<string, string>;

/** Actions that only run a program, which may be installed here too. */
const AS_SCRIPT: Record<string, (inputs: Inputs) => string> = {
  "golangci/golangci-lint-action": ({ args = "" }) => `golangci-lint run ${args}`,
  "dominikh/staticcheck-action": () => "staticcheck ./...",
  "actions-rs/cargo": ({ command = "", args = "", "use-cross": cross }) =>
    `${cross === "true" ? "cross" : "cargo"} ${command} ${args}`,
  "actions-rs/clippy-check": ({ args = "" }) => `cargo clippy ${args}`,
  "actions-rust-lang/rustfmt": () => "cargo fmt --all --check",
  "astral-sh/ruff-action": ({ args = "check", src = "." }) => `ruff ${args} ${src}`,
  "chartboost/ruff-action": ({ args = "check", src = "." }) => `ruff ${args} ${src}`,
  "psf/black": ({ options = "--check --diff", src = "." }) => `black ${options} ${src}`,
  "BSFishy/meson-build": ({ action = "build", directory = "build", "setup-options": options = "" }) =>
    `meson setup ${directory} ${options}\nmeson ${action === "test" ? "test" : "compile"} -C ${directory}`,
  "gradle/gradle-build-action": (inputs) => (inputs["arguments"] ? `./gradlew ${inputs["arguments"]}` : ""),
};

/** Actions that install, cache, report or tend the repository. Leaving one out loses no check. */
const CHECKS_NOTHING =
  /checkout|setup|toolchain|install|cache|artifact|codecov|coveralls|cover.*comment|harden-runner|label|drafter|github-script|paths-filter|changed-files|alls-green|-report|automerge|merge-dependabot/i;

export const PUBLISHES = /publish|deploy|release(?!-drafter)|gh-pages|login|credentials/i;

/** The script that does what an action does: empty if it checks nothing, and undefined if that is not known. */
export function scriptOfAction(name: string, inputs: Inputs): string | undefined {
  if (Object.hasOwn(AS_SCRIPT, name)) return AS_SCRIPT[name]?.(inputs);
  return CHECKS_NOTHING.test(name) ? "" : undefined;
}

/** The toolchain that an action installs. `uses` is its name with its `@` and version. */
export function versionsOfAction(uses: string, inputs: Inputs): Partial<Record<Tool, string>> {
  const isRust = /rust-toolchain|actions-rs\/toolchain|setup-rust/.test(uses);
  const versions = {
    node: inputs["node-version"],
    python: inputs["python-version"],
    go: inputs["go-version"],
    java: inputs["java-version"],
    ruby: inputs["ruby-version"],
    rust: isRust
      ? (inputs["toolchain"] ?? inputs["rust-version"] ?? /@(nightly|beta|miri|1\.[\d.]+)$/.exec(uses)?.[1])
      : undefined,
  };
  const known = Object.entries(versions).filter(([, version]) => version && !version.includes("${{"));
  return Object.fromEntries(known.map(([tool, version]) => [tool, version?.replace("miri", "nightly")]));
}

/** A job that installs its toolchain by a script still names the version in its matrix, as `node` or `node-version`. */
export function versionsInMatrix(matrix: Inputs): Partial<Record<Tool, string>> {
  const named = TOOLS.map((tool) => [tool, matrix[`${tool}-version`] ?? matrix[tool]] as const);
  return Object.fromEntries(named.filter(([, version]) => version && !version.includes("${{")));
}
