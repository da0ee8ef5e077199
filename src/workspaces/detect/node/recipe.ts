import { posix } from "node:path";
import { PATHS_PLACEHOLDER, type PathRoute } from "../../config-schema.ts";
import {
  inShell,
  lockCommand,
  step,
  within,
  type Project,
  type Recipe,
  type WrittenCommands,
} from "../project.ts";
import { managerOf, YARN_BERRY, type PackageManager } from "./managers.ts";
import {
  commandsOf,
  declaredDependencies,
  NEVER_ENDS,
  readManifest,
  type PackageManifest,
} from "./manifest.ts";
import { testCommands, withoutWatching } from "./test-command.ts";

const STATIC_CHECKS = ["typecheck", "type-check", "types", "lint", "check"];
/** Tried in turn, for a `test` script that is absent or never ends. */
const TEST_SCRIPTS = ["test", "test:ci", "test-ci", "test:run", "test:once", "test:unit"];
const FORMATTERS = ["format", "fmt", "lint:fix"];
/** npm's placeholder, or a command that changes files. */
const NO_CHECK = /^$|no test specified|--(fix|write)(?![\w=-])/;

function isCheck({ scripts }: PackageManifest, name: string): boolean {
  return (
    !NO_CHECK.test(scripts[name] ?? "") &&
    !commandsOf(scripts, name).some((command) => NEVER_ENDS.test(command))
  );
}

export async function nodeRecipe(project: Project): Promise<Recipe | undefined> {
  if (!project.has("package.json")) return undefined;
  const manifest = await readManifest(project, "package.json");
  const manager = managerOf(project, manifest);
  const isWorkspace = manifest.workspaces !== undefined || project.has("pnpm-workspace.yaml");
  const files = project.paths.filter((path) => isWorkspace && path.endsWith("/package.json"));
  const packages = await Promise.all(
    files.map(async (path) => ({ ...(await readManifest(project, path)), folder: posix.dirname(path) })),
  );
  /** The top level's script or, failing that, the packages' scripts of that name. */
  const check = (script: string): string[] | undefined => {
    if (isCheck(manifest, script)) return [manager.name, "run", script];
    const having = packages.filter(({ scripts }) => script in scripts);
    const allEnd = having.every(
      ({ scripts }) => !commandsOf(scripts, script).some((command) => NEVER_ENDS.test(command)),
    );
    return allEnd && having.some((each) => isCheck(each, script))
      ? [...manager.inEachPackage, script]
      : undefined;
  };

  const isBerry = manager === YARN_BERRY;
  // Yarn's Plug'n'Play has no folder of programs. Elsewhere the direct path saves starting the package manager.
  const installed = (program: string): string[] =>
    isBerry ? ["yarn", program] : [`node_modules/.bin/${program}`];
  const hasBunTests =
    manager.name === "bun" && project.paths.some((path) => /[._](?:test|spec)\.[cm]?[jt]sx?$/.test(path));
  const script = TEST_SCRIPTS.find(check);
  const test =
    script === undefined
      ? (withoutWatching(manifest, installed) ?? (hasBunTests ? ["bun", "test"] : undefined))
      : check(script);
  const runByTest = commandsOf(manifest.scripts, script ?? "")
    .join(" ")
    .split(" ");
  // Packages import each other's build, and tests may import the package's own.
  const needsBuild = !test || isWorkspace || entryIsBuilt(project, manifest);
  const before = [...(needsBuild ? ["build"] : []), ...STATIC_CHECKS].filter(
    (name) => !runByTest.includes(name),
  );
  // npm runs `posttest` unasked, and an audit there would fail for want of the network.
  const auditsAfter = manager.name === "npm" && /\baudit\b/.test(manifest.scripts["posttest"] ?? "");
  const offline = (argv?: string[]): string[] | undefined =>
    auditsAfter && /^npm (?:run )?test$/.test(argv?.join(" ") ?? "")
      ? inShell("npm run --if-present pretest && npm run --ignore-scripts test")
      : argv;
  const validation = [...before.map(check), offline(test)].filter((argv) => argv !== undefined);

  const ofRunner =
    "test" in manifest.scripts || !hasBunTests
      ? test && testCommands(project, manifest, test, installed)
      : { test: ["bun", "test", PATHS_PLACEHOLDER] };
  const by_path = routesOf(project, packages, manager);
  const own = ofRunner?.["test"];
  const build = check("build");
  const lockFiles = manager.lockFiles.filter((file) => project.has(file));
  const isLocked = lockFiles.length > 0;
  const usesPlaywright = [manifest, ...packages].some((one) =>
    Object.keys(declaredDependencies(one)).some(
      (name) => name === "playwright" || name === "@playwright/test",
    ),
  );
  return {
    toolchain: manager.name,
    from: "package.json",
    programs: /^(?:npm|pnpm|yarn|bunx?|npx|node|(?:\.\/)?node_modules\/\S+)(?: |$)/,
    isFlat: !isWorkspace,
    lacksTests: !test,
    preparation: [step(isLocked ? manager.frozenInstall : manager.unlockedInstall)],
    validation: validation.map((argv) => (argv[0] === "bash" ? step(argv, "npm test") : step(argv))),
    adopt: ({ argv }) => offline(argv),
    cache: {
      outputs: ["node_modules", ...(isBerry ? [".pnp.*", ".yarn/{cache,unplugged,install-state.gz}"] : [])],
      key_files: ["**/package.json", ...lockFiles],
    },
    commands: {
      ...ofRunner,
      ...(Array.isArray(own) && by_path.length > 0 && { test: { argv: own, by_path } }),
      ...(build && { build }),
      ...formatCommand(manifest, manager.name, installed),
      ...(isLocked && lockCommand(...manager.lock)),
    },
    notes: [
      auditsAfter && 'The "posttest" script is left out, because its audit needs the network.',
      !test &&
        commandsOf(manifest.scripts, "test").some((command) => NEVER_ENDS.test(command)) &&
        'The "test" script is left out, because it does not end by itself.',
      !isLocked && "No lock file is committed, so a cached install may lag up to a day behind a new one.",
      usesPlaywright &&
        `Steps use the Playwright browsers that you have installed, and download none: run \`${installed("playwright").join(" ")} install\` once.`,
    ].filter((note) => note !== false),
  };
}

/** A file of a package that has a `test` script is tested from that package's folder, by its runner. */
function routesOf(
  project: Project,
  packages: (PackageManifest & { folder: string })[],
  manager: PackageManager,
): PathRoute[] {
  return packages
    .filter(({ scripts }) => !NO_CHECK.test(scripts["test"] ?? ""))
    .toSorted((a, b) => b.folder.length - a.folder.length)
    .flatMap(({ folder, ...manifest }) => {
      const run = [manager.name, "run", "test"];
      const { test } = testCommands(within(project, folder), manifest, run, (program) => [
        ...manager.exec,
        program,
      ]);
      return Array.isArray(test) ? [{ folder, argv: test }] : [];
    });
}

/** Whether the package is imported through a folder that the commit does not have. */
function entryIsBuilt(project: Project, { main, exports }: PackageManifest): boolean {
  const targets = [main, ...(JSON.stringify(exports ?? "").match(/(?<=(?:^|:)")\.\/[^"]+/g) ?? [])];
  const folders = targets.map((target) => posix.normalize(target).replace(/[^/]*$/, ""));
  return folders.some((folder) => !project.paths.some((path) => path.startsWith(folder.replace(/\*.*/, ""))));
}

function formatCommand(
  manifest: PackageManifest,
  manager: string,
  installed: (program: string) => string[],
): WrittenCommands {
  const script = FORMATTERS.find((name) => !/^$|--check\b/.test(manifest.scripts[name] ?? ""));
  if (script !== undefined) return { format: [manager, "run", script] };
  return "prettier" in declaredDependencies(manifest)
    ? { format: [...installed("prettier"), "--write", "."] }
    : {};
}
