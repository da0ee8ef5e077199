import { expect, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { until } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";

test.skipIf(lacks("ccache", "--version") || lacks("cmake", "--version"))(
  "the detected CMake build takes objects from the base's ccache, but none that a new header outdates",
  { timeout: 600_000 },
  async () => {
    const repo = createRepo({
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
    });
    const gate = openCommands({ validation: undefined }, repo);
    expect((await gate.cli(["validate"])).stdout).toContain("PASS");
    const id = await gate.propose({ "first/code.h": "#define CODE 1\n" });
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
