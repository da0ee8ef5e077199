import { posix } from "node:path";
import { lockCommand, step, testCommand, WINDOWS, type Check, type Project, type Recipe } from "./project.ts";

const MAVEN = /^(?:\.\/)?mvnw?(?: |$)/;
const GRADLE = /^(?:\.\/)?gradlew?(?: |$)/;

/** The arguments of a check that is one call of the program. */
function argumentsOf({ argv }: Check, program: RegExp): string[] | undefined {
  return program.test(argv?.[0] ?? "") ? argv?.slice(1) : undefined;
}

export async function mavenRecipe(project: Project): Promise<Recipe | undefined> {
  if (!project.has("pom.xml")) return undefined;
  const maven = [wrapper(project, "mvnw", ".cmd") ?? "mvn", "--batch-mode"];
  const test = [...maven, "--offline", "test"];
  // Surefire downloads its JUnit provider only once it has found a test class, which `dependency:go-offline`
  // never does. So preparation selects the test classes, and none of their methods.
  const noMethod = [
    "-Dtest=*Test*#noSuchMethod",
    "-DfailIfNoTests=false",
    "-Dsurefire.failIfNoSpecifiedTests=false",
  ];
  const download = (args: string[]): string[] => [...maven, "--no-transfer-progress", ...args, ...noMethod];
  const pom = await project.text("pom.xml");
  const hasSpotless = pom.includes("spotless-maven-plugin");
  // A class is in one module, and the others must not fail for lacking it.
  const inAnyModule = pom.includes("<modules>") ? ["-Dsurefire.failIfNoSpecifiedTests=false"] : [];
  return {
    toolchain: "maven",
    from: "pom.xml",
    programs: MAVEN,
    preparation: [],
    fromSource: [step(download(["test"]), "download")],
    validation: [step(test)],
    adopt(check) {
      const args = argumentsOf(check, MAVEN);
      return args && [...maven, "--offline", ...args];
    },
    // Maven downloads a plugin only when it runs it.
    prepareFor(checks) {
      const calls = checks.map((check) => argumentsOf(check, MAVEN)).filter((args) => args !== undefined);
      const hasTests = checks.some((check) => check.runsTests && argumentsOf(check, MAVEN));
      const all = [...calls.map((args) => [...args, "-DskipITs"]), ...(hasTests ? [] : [["test"]])];
      return { preparation: [], fromSource: all.map((args) => step(download(args), "download")) };
    },
    commands: {
      ...testCommand([...test, ...inAnyModule], "-Dtest={names}"),
      ...(hasSpotless && { format: { argv: [...maven, "spotless:apply"], network: true, prepare: false } }),
    },
  };
}

export async function gradleRecipe(project: Project): Promise<Recipe | undefined> {
  const from = project.paths.find((path) => /^(?:build|settings)\.gradle(?:\.kts)?$/.test(path));
  if (from === undefined) return undefined;
  const gradle = [wrapper(project, "gradlew", ".bat") ?? "gradle", "--no-daemon"];
  const tasks = await testTasks(project);
  const [main = "test"] = tasks;
  const canDryRun = await hasTestDryRun(project);
  const compile = main === "test" ? "testClasses" : "assembleDebugUnitTest";
  const download = step(
    [...gradle, ...(canDryRun ? tasks.flatMap((task) => [task, "--test-dry-run"]) : [compile])],
    "download",
  );
  const withoutTests = [...new Set(["test", main])].flatMap((task) => ["-x", task]);
  return {
    toolchain: "gradle",
    from,
    programs: GRADLE,
    preparation: [],
    fromSource: [download],
    validation: [step([...gradle, "--offline", ...tasks])],
    adopt(check) {
      const args = argumentsOf(check, GRADLE);
      return args && [...gradle, "--offline", ...args.filter((word) => word !== "--scan")];
    },
    prepareFor(checks) {
      const calls = checks.map((check) => argumentsOf(check, GRADLE)).filter((args) => args !== undefined);
      const others = calls.filter((args) =>
        args.some((word) => !word.startsWith("-") && !tasks.includes(word)),
      );
      const more = others.map((args) =>
        step([...gradle, ...args.filter((word) => word !== "--scan"), ...withoutTests], "download"),
      );
      return { preparation: [], fromSource: [download, ...more] };
    },
    commands: {
      ...testCommand([...gradle, "--offline", main], "--tests={name}"),
      ...(project.paths.some((path) => path.endsWith("gradle.lockfile")) &&
        lockCommand(...gradle, "dependencies", "--write-locks")),
    },
    notes: canDryRun
      ? []
      : [
          "Gradle before 8.3 downloads runtime-only dependencies when the tests run, so they need `sandbox_allow.network`.",
        ],
  };
}

/** In an Android module, `test` only stands for other tasks, and takes neither `--tests` nor `--test-dry-run`. */
async function testTasks(project: Project): Promise<string[]> {
  const files = project.paths.filter((path) => /^(?:[^/]+\/){0,3}build\.gradle(?:\.kts)?$/.test(path));
  const modules = await Promise.all(
    files.map(async (file) => ({
      folder: posix.dirname(file),
      isAndroid: /^\s*android\s*\{/m.test(await project.text(file)),
    })),
  );
  if (!modules.some(({ isAndroid }) => isAndroid)) return ["test"];
  const plain = modules.filter(
    ({ folder, isAndroid }) =>
      !isAndroid &&
      !/^(?:buildSrc|build-logic)\b/.test(folder) &&
      project.paths.some((path) => path.startsWith(`${folder}/src/test/`)),
  );
  return ["testDebugUnitTest", ...plain.map(({ folder }) => `:${folder.replaceAll("/", ":")}:test`)];
}

/** A dry run downloads all that the tests need. Without a wrapper, Gradle is taken to be recent. */
async function hasTestDryRun(project: Project): Promise<boolean> {
  const properties = await project.text("gradle/wrapper/gradle-wrapper.properties");
  return !/\bgradle-(?:[1-7]\.|8\.[0-2]\D)/.test(properties);
}

function wrapper(project: Project, name: string, windowsExtension: string): string | undefined {
  const file = WINDOWS ? name + windowsExtension : name;
  return project.has(file) ? `./${file}` : undefined;
}
