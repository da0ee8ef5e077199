import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { digester } from "../../base/digest.ts";
import { DAY_MS } from "../../base/limits.ts";
import { createFileOnce } from "../../base/whole-files.ts";
import { readJson } from "../../worktree/files.ts";

// A key holds one digest for each kind of input. A file beside the database lists what went into that digest, so
// that an outdated verdict can name the very program, file or tag that has changed.

/** Something that a run depends on, by its name for the owner. The value may be secret, and is never stored. */
export type Fact = [name: string, value: unknown];

const listSchema = z.array(z.tuple([z.string(), z.string()]));
const KEPT_MS = 90 * DAY_MS;

export function digestFacts(stateDir: string, facts: readonly Fact[]): string {
  const digest = digester(stateDir);
  const whole = digest(facts);
  const folder = join(stateDir, "inputs");
  if (existsSync(join(folder, whole))) return whole;
  mkdirSync(folder, { recursive: true });
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    const writtenAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - writtenAt > KEPT_MS) rmSync(file, { force: true });
  }
  createFileOnce(join(folder, whole), JSON.stringify(facts.map(([name, value]) => [name, digest([value])])));
  return whole;
}

/** The names of the facts in which two digests differ. None if a list is no longer there. */
export function changedFacts(stateDir: string, earlier: string, now: string): string[] {
  const [before, after] = [earlier, now].map((name) => readJson(join(stateDir, "inputs", name), listSchema));
  if (!before || !after) return [];
  const [was, is] = [new Map(before), new Map(after)];
  return [...new Set([...is.keys(), ...was.keys()])].filter((name) => was.get(name) !== is.get(name));
}
