import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { PrivateStore } from "../base/git/private-store.ts";
import { gitFields } from "../base/git/run.ts";
import { borrowCheckout, type BorrowedCheckout } from "../worktree/checkout/uncommitted.ts";
import { pathspecOf } from "./paths.ts";
import type { WorkTreeDifference } from "./results.ts";

/** The user's files for reading: no `diff` attribute can hide a text file or name a program. */
export async function openCheckout(store: PrivateStore): Promise<BorrowedCheckout> {
  const checkout = await borrowCheckout(store);
  appendFileSync(join(checkout.gitDir, "info", "attributes"), "\n* !diff\n");
  return checkout;
}

interface StatusOptions {
  paths: string[];
  /** `normal` names an untracked folder, and `all` each file in it. */
  untracked: "normal" | "all";
  signal: AbortSignal;
}

/** Where the files or the index differ from HEAD. Protected paths are still among them. */
export async function readDifferences(
  checkout: BorrowedCheckout,
  { paths, untracked, signal }: StatusOptions,
): Promise<WorkTreeDifference[]> {
  const options = ["--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
  const args = ["status", ...options, `--untracked-files=${untracked}`, ...pathspecOf(...paths)];
  return (await gitFields(checkout, args, { signal })).map((record) => ({
    path: record.slice(3),
    state: stateOf(record.slice(0, 2)),
    staged: !" ?".includes(record.charAt(0)),
  }));
}

function stateOf(code: string): WorkTreeDifference["state"] {
  if (code === "??") return "untracked";
  if (/U|AA|DD/.test(code)) return "conflicted";
  if (code.includes("D")) return "deleted";
  return code.includes("A") ? "added" : "modified";
}
