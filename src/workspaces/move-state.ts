import { existsSync } from "node:fs";
import { databaseFile } from "../base/db/database.ts";
import { PatchgateError, messageOf } from "../base/errors.ts";
import { renameWhenFree } from "../base/open-files.ts";

/**
 * Moves a state directory to where it now belongs. It is one rename, so a crash or a second process finds the state
 * whole in one of the two places. A target that holds anything is never replaced.
 */
export function moveState(from: string, to: string): void {
  if (!existsSync(databaseFile(from))) return;
  try {
    renameWhenFree(from, to);
  } catch (cause) {
    // Another process has just moved it.
    if (!existsSync(databaseFile(from))) return;
    const fix = existsSync(to)
      ? `move aside whichever of the two folders you do not want`
      : "move it by hand";
    throw new PatchgateError(
      "STATE_UNAVAILABLE",
      `The state in ${from} cannot be moved to ${to}: ${messageOf(cause)}`,
      `Close every client and try again, or ${fix}. PATCHGATE_STATE_DIR can also name the folder where it is.`,
      {},
      { cause },
    );
  }
}
