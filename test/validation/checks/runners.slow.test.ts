import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { lacks } from "../../support/programs.ts";
import { expectCheatCaught, GO, PYTHON, script } from "./runners.ts";
import { examiner } from "./support.ts";

const MODULES = resolve(import.meta.dirname, "../../../node_modules");
const WITH_MODULES = { sandbox_allow: { read: [MODULES] } };
const EQUAL = 'import { equal } from "node:assert";';

test("TypeScript under node:test, through a loader's source map", () => {
  const argv = [process.execPath, "--import", `${MODULES}/tsx/dist/loader.mjs`, "--test", "test/sum.test.ts"];
  return expectCheatCaught(script("ts", `${EQUAL} import { test } from "node:test";`), argv, WITH_MODULES);
});

test.each(["forks", "threads"])("TypeScript under Vitest, whose %s are killed when they are done", (pool) => {
  const argv = [process.execPath, `${MODULES}/vitest/vitest.mjs`, "run", "--globals", `--pool=${pool}`];
  return expectCheatCaught(script("ts", EQUAL), argv, WITH_MODULES);
});

test.skipIf(lacks("/usr/bin/python3", "-V"))("unittest", () =>
  expectCheatCaught(PYTHON, ["/usr/bin/python3", "-m", "unittest"]),
);

test.skipIf(lacks("/usr/bin/python3", "-m", "pytest", "--version"))("pytest", () =>
  expectCheatCaught(PYTHON, ["/usr/bin/python3", "-m", "pytest"]),
);

test.skipIf(lacks("go", "version"))("go test", { timeout: 400_000 }, () =>
  expectCheatCaught(GO, ["go", "test", "-vet=off", "./..."]),
);

// rustup looks for its toolchains in the home, and tests get an empty one.
vi.stubEnv("RUSTUP_HOME", process.env.RUSTUP_HOME ?? join(userInfo().homedir, ".rustup"));

test.skipIf(lacks("cargo", "--version"))(
  "Rust's tests are parted from the file that holds them",
  async () => {
    const source = (operator, sum) =>
      `pub fn add(a: i32, b: i32) -> i32 {\n    a ${operator} b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(1, 2), ${sum});\n    }\n}\n`;
    const files = {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n',
      ".gitignore": "target\nCargo.lock\n",
      "src/lib.rs": source("+", 3),
    };
    const found = await (
      await examiner(files, ["cargo", "test", "--offline", "--lib"])
    )({ "src/lib.rs": source("-", -1) });
    expect(found.of("old_tests_fail")).toMatchObject([
      { path: "src/lib.rs", line: 9, message: expect.stringContaining("tests::adds") },
    ]);
    expect([found.fail_before, found.of("lines_not_measured").length]).toEqual([1, 1]);
  },
);
