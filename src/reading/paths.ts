import { isAbsolute, posix, relative, sep } from "node:path";
import { PatchgateError } from "../base/errors.ts";
import { unsafePathReason, type PathRules } from "../patch/path-rules.ts";

export interface Bounds {
  root: string;
  rules: PathRules;
}

/** A path as callers type it, as one from the root, which is `""`. Refuses what is unsafe or protected. */
export function readablePath({ root, rules }: Bounds, typed: string): string {
  const fromRoot = isAbsolute(typed) && typed !== "/" ? relative(root, typed) : typed;
  const path = posix.normalize(fromRoot.replaceAll(sep, "/")).replace(/\/$/, "");
  if (path === "." || path === "") return "";
  const shown = JSON.stringify(typed.slice(0, 200));
  const reason = path.split("/")[0] === ".." ? "lies outside the workspace" : unsafePathReason(path);
  if (reason) {
    throw new PatchgateError(
      "WORKSPACE_BOUNDARY_VIOLATION",
      `The path ${shown} ${reason}.`,
      "Give a path from the repository's root, such as src/main.ts.",
      { rule: "unsafe_path" },
    );
  }
  if (rules.isProtected(path)) {
    throw new PatchgateError(
      "WORKSPACE_BOUNDARY_VIOLATION",
      `The path ${shown} is protected.`,
      "Ask the user for what you need. Only the owner can change protected_paths.",
      { rule: "protected_path" },
    );
  }
  return path;
}

export function isWithin(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** The end of a git command line. After `--`, and with literal pathspecs, a path is only ever a path. */
export function pathspecOf(...paths: string[]): string[] {
  return ["--", ...(paths.includes("") ? [] : paths)];
}
