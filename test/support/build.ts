import { execFileSync } from "node:child_process";

/** The end-to-end tests run the built program, so it is built from today's source first, unless CI has just done that. */
export function setup() {
  if (process.env.PATCHGATE_BUILT) return;
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
