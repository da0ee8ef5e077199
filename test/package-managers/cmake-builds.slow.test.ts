import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { until } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";

const PROJECT = {
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(a C)
enable_testing()
add_executable(a a.c same.c)
target_include_directories(a PRIVATE first second)
add_custom_command(TARGET a POST_BUILD COMMAND ccache --print-stats)
add_test(NAME exits COMMAND a)
add_test(NAME other COMMAND true)\n`,
  "a.c": "#include <code.h>\nint main(void) { return CODE; }\n",
  "same.c": "int same;\n",
  "first/other.h": "",
  "second/code.h": "#define CODE 0\n",
};
const NEW_HEADER = { "first/code.h": "#define CODE 1\n" };
const lacksTools = lacks("ccache", "--version") || lacks("cmake", "--version");

test.skipIf(lacksTools)(
  "CMake's own earlier build misses a new header, so it cannot stand for a clean one",
  () => {
    const repo = createRepo(PROJECT);
    const statusIn = (folder) =>
      spawnSync("sh", ["-ec", `cmake -B ${folder}; cmake --build ${folder}; ctest --test-dir ${folder}`], {
        cwd: repo.root,
      }).status;
    expect(statusIn("earlier")).toBe(0);
    repo.write(NEW_HEADER);
    expect([statusIn("earlier"), statusIn("clean")]).toEqual([0, 8]);
  },
);

test.skipIf(lacksTools)(
  "the detected CMake build takes objects from the base's ccache, but none that a new header outdates",
  { timeout: 600_000 },
  async () => {
    const repo = createRepo(PROJECT);
    const gate = openCommands({ validation: undefined }, repo);
    expect((await gate.cli(["validate"])).stdout).toContain("PASS");
    const id = await gate.propose(NEW_HEADER);
    await until(async () => (await gate.validate(id)).ready);
    const report = await gate.validate(id);
    expect(report).toMatchObject({
      status: "FAIL",
      tests: { passed: 1, failed: 1 },
      failures: [{ name: "exits" }],
    });
    expect(JSON.stringify(await gate.result(id, { view: "log" }))).toMatch(/preprocessed_cache_hit\\t[1-9]/);
  },
);
