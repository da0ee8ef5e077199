import { availableParallelism } from "node:os";
import { posix } from "node:path";
import type { Step } from "../../base/schemas/profile.ts";
import { PATHS_PLACEHOLDER } from "../config-schema.ts";
import { CONFIGURES } from "./ci/kinds.ts";
import type { Machine } from "./machine.ts";
import { step, WINDOWS, type Project, type Recipe } from "./project.ts";

const HAS_TESTS = /^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im;
const OPTION = /^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)\s*(?:"[^"]*")?\s*([^\s)]*)/gim;
/** `BUILD_TESTING`, `FOO_BUILD_TESTS` or `ENABLE_FOO_TEST`, but not `FOO_NO_TESTS` or `FOO_CUDA_TEST`. */
const TURNS_TESTS_ON =
  /^(?:[^_]+_|(?:\w+_)?(?:BUILD|ENABLE|WITH)_?(?:UNIT_?)?|(?:BUILD|ENABLE)_[^_]+_)?TEST(?:S|ING)?$/i;
const TURNS_TESTS_OFF = /(?:^|_)(?:NO|DISABLE|SKIP|WITHOUT)_/i;

/** For a project that has tests for CTest. */
export async function cmakeRecipe(project: Project, machine: Machine): Promise<Recipe | undefined> {
  const lists = await project.text("CMakeLists.txt");
  const tested = lists === "" ? undefined : await testedFolder(project);
  if (tested === undefined) return undefined;
  const options = [...lists.matchAll(OPTION)].map(([, name = "", value = ""]) => ({ name, value }));
  const switches = testSwitches(lists, options);
  const isTaken = project.paths.some((path) => /^build(?:\/|$)/i.test(path));
  const folder = isTaken ? "cmake-build" : "build";
  // A build folder goes by the times of files and is never kept, but ccache's objects are.
  const launchers = machine.locate("ccache")
    ? ["C", "CXX"].map((language) => `-DCMAKE_${language}_COMPILER_LAUNCHER=ccache`)
    : [];
  const configure = (settings: string[]): Step[] => [
    step(["cmake", "-S", ".", "-B", folder, ...launchers, ...new Set(settings)], "configure"),
  ];
  // Visual Studio and Xcode need the configuration named. Without a number, make would start every job at once.
  const build = [
    "cmake",
    "--build",
    folder,
    "--config",
    "Debug",
    "--parallel",
    String(availableParallelism()),
  ];
  // CTest passes when it finds no test, unless it is told not to.
  const test = [
    "ctest",
    "--test-dir",
    posix.join(folder, tested),
    "-C",
    "Debug",
    "--output-on-failure",
    "--no-tests=error",
  ];
  return {
    toolchain: "cmake",
    from: "CMakeLists.txt",
    programs: /^(?:cmake|ctest)\b/,
    preparation: [],
    // It has the network, for FetchContent.
    fromSource: configure(switches),
    validation: [step(build, "build"), step(test, "ctest")],
    replaces: ({ lines: [line = ""], text, folder: place }) =>
      /^(?:cmake|ctest|ninja)\b/.test(line) ||
      text.startsWith("mkdir") ||
      (/^make\b/.test(line) && !project.has(posix.join(place, "Makefile"))),
    // Of CI's first configuration, only the project's own switches are taken. Others name compilers and folders of CI's.
    prepareFor(checks) {
      const [line = ""] = checks.flatMap(({ lines, variables }) =>
        lines
          .filter((each) => CONFIGURES.test(each))
          .map((each) => each.replace(/\$\{?(\w+)\}?/g, (_, name: string) => variables[name] ?? "")),
      );
      const chosen = [...line.matchAll(/-D ?(\w+)(?::BOOL)?=(ON|OFF|TRUE|FALSE|[01])\b/gi)].filter(
        ([, name]) => options.some((option) => option.name === name),
      );
      return {
        preparation: [],
        fromSource: configure([...switches, ...chosen.map(([, name, value]) => `-D${name}=${value}`)]),
      };
    },
    commands: {
      test: [...(WINDOWS ? ["cmd", "/c"] : ["sh", "-c"]), `${build.join(" ")} && ${test.join(" ")}`],
      build,
      ...(project.has(".clang-format") && { format: ["clang-format", "-i", PATHS_PLACEHOLDER] }),
    },
  };
}

/**
 * The options that must be switched on to have tests at all. Where there are tests by default, or one option is for
 * all of them, any other is for tests that need something more, such as `ENABLE_SSL_TESTS`.
 */
function testSwitches(lists: string, options: { name: string; value: string }[]): string[] {
  const forTests = options.filter(({ name }) => TURNS_TESTS_ON.test(name) && !TURNS_TESTS_OFF.test(name));
  const own = /^\s*project\s*\(\s*([\w-]+)/im.exec(lists)?.[1]?.replace(/[-_]/g, "").toUpperCase();
  const general = forTests.filter(({ name }) =>
    ["", own].includes(name.toUpperCase().replace(/BUILD|ENABLE|WITH|UNIT|TEST(?:S|ING)?|_/g, "")),
  );
  const isOff = ({ value }: { value: string }): boolean => !/^(?:ON|TRUE|YES|1)$/i.test(value);
  const guards = guardsOfTests(lists);
  const guarding = forTests.filter(({ name }) => guards?.includes(name));
  const isUnknown = guards === undefined && general.length === 0 && forTests.every(isOff);
  const needed = isUnknown ? forTests : [...general, ...guarding];
  return needed.filter(isOff).map(({ name }) => `-D${name}=ON`);
}

/** The words in the conditions around the least guarded place that adds tests. Undefined if there is no such place. */
function guardsOfTests(lists: string): string[] | undefined {
  const open: string[] = [];
  const places: string[][] = [];
  for (const [, name = "", args = ""] of lists.matchAll(/^[ \t]*(\w+)\s*\(([^)]*)/gm)) {
    const command = name.toLowerCase();
    if (command === "if") open.push(args);
    else if (command === "endif") open.pop();
    else if (command === "add_test" || (command === "add_subdirectory" && /test/i.test(args)))
      places.push([...open]);
  }
  return places.toSorted((a, b) => a.length - b.length)[0]?.flatMap((condition) => condition.split(/\W+/));
}

/** CTest finds tests only from the folder that enables them. */
async function testedFolder(project: Project): Promise<string | undefined> {
  for (const folder of [".", "tests", "test"]) {
    if (HAS_TESTS.test(await project.text(posix.join(folder, "CMakeLists.txt")))) return folder;
  }
  return undefined;
}
