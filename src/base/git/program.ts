import { PatchgateError } from "../errors.ts";
import { findOnPath } from "../process/find-program.ts";

let found: string | undefined;

/** Windows looks for a bare name in the working folder first, and so would run a repository's own `git.exe`. */
export function gitProgram(): string {
  if (process.platform !== "win32") return "git";
  found ??= findOnPath("git.exe");
  if (found === undefined) throw gitMissing();
  return found;
}

export function gitMissing(): PatchgateError {
  return new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    "git was not found on PATH.",
    "Install git 2.39 or later, and make sure that the program which starts Patchgate can find it.",
  );
}
