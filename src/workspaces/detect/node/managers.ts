import type { Project } from "../project.ts";
import type { PackageManifest } from "./manifest.ts";

/** The argv of each job of one package manager. No install changes the lock file, since a step may not. */
export interface PackageManager {
  name: string;
  lockFiles: string[];
  frozenInstall: string[];
  unlockedInstall: string[];
  /** Brings the lock file in line with the manifests. It has the network, so it runs no package's scripts. */
  lock: string[];
  /** Followed by a script's name, runs it in each package of a workspace that has it. */
  inEachPackage: string[];
  /** Followed by an installed program, runs it from a package of a workspace. */
  exec: string[];
}

const QUIET = ["--no-audit", "--no-fund"];

const NPM: PackageManager = {
  name: "npm",
  lockFiles: ["package-lock.json", "npm-shrinkwrap.json"],
  frozenInstall: ["npm", "ci", ...QUIET],
  unlockedInstall: ["npm", "install", "--no-package-lock", ...QUIET],
  lock: ["npm", "install", "--package-lock-only", "--ignore-scripts", ...QUIET],
  inEachPackage: ["npm", "run", "--workspaces", "--if-present"],
  exec: ["npm", "exec", "--no", "--"],
};

const PNPM: PackageManager = {
  name: "pnpm",
  lockFiles: ["pnpm-lock.yaml"],
  frozenInstall: ["pnpm", "install", "--frozen-lockfile"],
  unlockedInstall: ["pnpm", "install", "--no-lockfile"],
  lock: ["pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts"],
  inEachPackage: ["pnpm", "--recursive", "run"],
  exec: ["pnpm", "exec"],
};

const YARN: PackageManager = {
  name: "yarn",
  lockFiles: ["yarn.lock"],
  frozenInstall: ["yarn", "install", "--frozen-lockfile"],
  unlockedInstall: ["yarn", "install", "--no-lockfile"],
  lock: ["yarn", "install", "--ignore-scripts"],
  // `yarn workspaces run` fails for a package that lacks the script. npm reads the same `workspaces`.
  inEachPackage: NPM.inEachPackage,
  exec: ["yarn", "run"],
};

/** Yarn from version 2 on. */
export const YARN_BERRY: PackageManager = {
  ...YARN,
  frozenInstall: ["yarn", "install", "--immutable"],
  unlockedInstall: ["yarn", "install", "--no-immutable"],
  lock: ["yarn", "install", "--mode=update-lockfile"],
  inEachPackage: ["yarn", "workspaces", "foreach", "--all", "--topological", "run"],
};

const BUN: PackageManager = {
  name: "bun",
  lockFiles: ["bun.lock", "bun.lockb"],
  frozenInstall: ["bun", "install", "--frozen-lockfile"],
  unlockedInstall: ["bun", "install", "--no-save"],
  lock: ["bun", "install", "--lockfile-only", "--ignore-scripts"],
  inEachPackage: ["bun", "run", "--filter", "*"],
  exec: ["bun", "run"],
};

/** A lock file decides. Between several, or with none, the manifest's `packageManager` does. */
export function managerOf(project: Project, { packageManager }: PackageManifest): PackageManager {
  const isBerry = project.has(".yarnrc.yml") || /^yarn@(?!1\.)/.test(packageManager);
  const all = [PNPM, NPM, isBerry ? YARN_BERRY : YARN, BUN];
  const locked = all.filter(({ lockFiles }) => lockFiles.some((file) => project.has(file)));
  const isPinned = ({ name }: PackageManager): boolean => packageManager.startsWith(`${name}@`);
  return locked.find(isPinned) ?? locked[0] ?? all.find(isPinned) ?? (project.has("bunfig.toml") ? BUN : NPM);
}
