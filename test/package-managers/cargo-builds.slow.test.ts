// A build that starts from the base's must give what a clean one gives.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { unfinishedRuns } from "../../src/base/db/runs.ts";
import { thisMachine } from "../../src/workspaces/detect/machine.ts";
import { openCommands } from "../commands/support.ts";
import { ownersProxy } from "../sandbox/network/registry.ts";
import { until } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { plantHome, setEnv, sh } from "../validation/support.ts";
import { CARGO_MIRROR, cargoManifest, crates, RUSTUP_HOME } from "./packages.ts";

vi.setConfig({ testTimeout: 600_000 });

/** It copies a file into a constant, and tells cargo of no input but itself. */
const copying = (source) => `fn main() {
  println!("cargo:rerun-if-changed=build.rs");
  let out = std::env::var("OUT_DIR").unwrap();
  println!("cargo:rustc-env=LENT={out}");
  std::fs::copy(${source}, out + "/n.rs").unwrap();
}\n`;
const GENERATED = 'include!(concat!(env!("OUT_DIR"), "/n.rs"))';

const REGISTRY = {
  plain: { "src/lib.rs": "pub const N: u8 = 1;\n" },
  // Such crates take their settings from a file of the project.
  tuned: {
    "build.rs": copying('std::env::var("TUNING").unwrap()'),
    "src/lib.rs": `pub const N: u8 = ${GENERATED};\n`,
  },
  // Such crates lend their folder to the project's build script.
  lender: {
    "build.rs": copying('"one"'),
    one: "1",
    "src/lib.rs": 'pub const FOLDER: &str = env!("LENT");\n',
  },
};

const DEPENDENCIES = '[dependencies]\nplain = "1"\ntuned = "1"\ninner = { path = "inner" }\n';
const library = (more = "") => `#[test] fn all_are_one() {
  assert_eq!([own::N, inner::N, plain::N, tuned::N, ${GENERATED}], [1; 5]); ${more}
}
mod own;\n`;
const PROJECT = {
  "Cargo.toml": cargoManifest("app", DEPENDENCIES),
  ".cargo/config.toml": '[env]\nTUNING = { value = "tuning.txt", relative = true }\n',
  ".gitignore": "target\n",
  "build.rs": copying('"number.md"'),
  "number.md": "1\n",
  "tuning.txt": "1\n",
  "src/lib.rs": library(),
  "src/own.rs": "pub const N: u8 = 1;\n",
  "inner/Cargo.toml": cargoManifest("inner"),
  "inner/src/lib.rs": "pub const N: u8 = 1;\n",
};

async function scene(files, evidence_seconds = 0) {
  const owner = await ownersProxy(crates(REGISTRY));
  plantHome({ ".cargo/config.toml": CARGO_MIRROR });
  setEnv({ HTTP_PROXY: owner.url, RUSTUP_HOME });
  const repo = createRepo(files);
  const validation = {
    preparation: [{ name: "fetch", argv: ["cargo", "fetch"] }],
    validation: [{ name: "test", argv: ["cargo", "test", "--offline", "--lib"] }, sh("sh ./after.sh")],
    evidence_seconds,
  };
  repo.commit({ "after.sh": ". ./tests/after.sh\n", "tests/after.sh": "true\n" });
  const gate = openCommands({ validation }, repo);
  const lock = await gate.run({ argv: ["cat", "Cargo.lock"] });
  repo.commit({ "Cargo.lock": lock.output });
  expect((await gate.cli(["validate"])).stdout).toContain("PASS");
  async function verdict(edits, extra?) {
    const id = await gate.propose(edits);
    const { status } = await gate.validate(id, extra);
    const { output } = await gate.result(id, { view: "log" });
    const compiled = [...output.matchAll(/Compiling (\w+)/g)].map(([, name]) => name).toSorted();
    return { status, compiled: compiled.join(" "), fetched: !output.includes("base's downloads: fetch") };
  }
  return { gate, verdict };
}

describe.skipIf(lacks("cargo", "--version"))("cargo", () => {
  test("compiles no dependency again, and gives the verdict of a clean build", async () => {
    const { verdict } = await scene(PROJECT);
    const [own, all] = ["app inner", "app inner plain tuned"];
    for (const [edits, status, compiled] of [
      [{ "src/lib.rs": library("assert!(own::N > 0);") }, "PASS", own],
      [{ "src/own.rs": "pub const N: u8 = 2;\n" }, "FAIL", own],
      [{ "inner/src/lib.rs": "pub const N: u8 = 2;\n" }, "FAIL", own],
      [{ "number.md": "2\n" }, "FAIL", own],
      [{ "tuning.txt": "2\n" }, "FAIL", all],
      [{ "src/lib.rs": library("assert!(inner::N > 0);") }, "PASS", own],
    ] as const) {
      const name = JSON.stringify(edits);
      expect(await verdict(edits), name).toEqual({ status, compiled, fetched: compiled === all });
      expect(await verdict(edits, { rerun: true }), name).toEqual({ status, compiled: all, fetched: true });
    }
  });

  test("builds the base again when the worktree that had its build is gone", async () => {
    const { gate, verdict } = await scene(PROJECT, 30);
    const worktrees = join(gate.db.stateDir, "w");
    for (const name of readdirSync(worktrees).filter((each) => each.endsWith(".idle")))
      for (const path of [name, name.split(".")[0]]) rmSync(join(worktrees, path), { recursive: true });
    expect((await verdict({ "notes.md": "1\n" })).compiled).toBe("app inner plain tuned");
    await until(() => unfinishedRuns(gate.db).length === 0);
    expect((await verdict({ "notes.md": "2\n" })).compiled).toBe("app inner");
  });

  test("takes nothing that a proposal has left in `target` or in the downloads", async () => {
    const { verdict } = await scene(PROJECT);
    const poison = `for file in target/debug/deps/libplain-* ~/.cargo/registry/src/*/plain-1.0.0/src/lib.rs; do
      cp -p "$file" ~/old; echo wrong > "$file"; touch -r ~/old "$file"; done\n`;
    expect(await verdict({ "tests/after.sh": poison })).toMatchObject({ status: "PASS" });
    expect(await verdict({ "src/own.rs": "pub const N: u8 = 2 - 1;\n" })).toMatchObject({
      status: "PASS",
      compiled: "app inner",
    });
  });

  test("builds a dependency anew if the project has written into its folder", async () => {
    const script = `fn main() {
      let kept = format!("{}/kept.rs", lender::FOLDER);
      if !std::path::Path::new(&kept).exists() { std::fs::copy("number.md", &kept).unwrap(); }
      std::fs::copy(kept, std::env::var("OUT_DIR").unwrap() + "/n.rs").unwrap();
    }\n`;
    const { verdict } = await scene({
      ...PROJECT,
      "Cargo.toml": cargoManifest("app", `${DEPENDENCIES}[build-dependencies]\nlender = "1"\n`),
      "build.rs": script,
    });
    expect(await verdict({ "number.md": "2\n" })).toMatchObject({
      status: "FAIL",
      compiled: "app inner lender",
    });
  });
});

test.skipIf(lacks("cargo", "--version"))(
  "the targets that detection finds are those that cargo can build for",
  async () => {
    setEnv({ RUSTUP_HOME });
    const targets = await thisMachine().rustTargets();
    const { root } = createRepo({ "Cargo.toml": cargoManifest("app"), "src/lib.rs": "#![no_std]\n" });
    const passes = (command, target) =>
      spawnSync("cargo", [command, "--offline", `--target=${target}`], { cwd: root }).status === 0;
    expect(passes("test", targets[0])).toBe(true);
    for (const target of [...targets, "sparcv9-sun-solaris"])
      expect(passes("check", target)).toBe(targets.includes(target));
  },
);
