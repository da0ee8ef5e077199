import type { Profile, Step } from "../../base/schemas/profile.ts";
import { PATHS_PLACEHOLDER, type PolicyEntry } from "../config-schema.ts";

/** The files of HEAD. Validation starts from a commit, so a file that is only on disk must not count. */
export interface Project {
  paths: readonly string[];
  has(path: string): boolean;
  /** Empty for a file that is not there. */
  text(path: string): Promise<string>;
}

export type WrittenCommands = NonNullable<PolicyEntry["commands"]>;

/** How one toolchain's part of a project is tested. Only `preparation` has the network. */
export interface Recipe {
  toolchain: string;
  preparation: Step[];
  validation: Step[];
  /** What to cache or, as text, why a cache would not help. The cache finds further inputs, and keeps downloads in HOME, by itself. */
  cache: NonNullable<Profile["cache"]> | string;
  commands: WrittenCommands;
  /** What the owner should know before trusting the profile. */
  notes?: string[];
}

export const WINDOWS = process.platform === "win32";

/** Unless it is given one, a step is named by its words without the options: `npm ci`, `cargo test`. */
export function step(argv: string[], name = argv.filter((word) => !/^-|^\.\/\./.test(word)).join(" ")): Step {
  return { name, argv };
}

/** For a runner that chooses tests by something other than their paths. */
export function testCommand(argv: string[], paths_as: string): WrittenCommands {
  return { test: { argv: [...argv, PATHS_PLACEHOLDER], paths_as } };
}

/** It skips preparation, whose frozen install would refuse the very manifest that it is run for. */
export function lockCommand(...argv: string[]): WrittenCommands {
  return { lock: { argv, network: true, prepare: false } };
}
