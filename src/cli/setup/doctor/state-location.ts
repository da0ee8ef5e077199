import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../../sandbox/inspect.ts";
import { usualStateDirectory } from "../../../workspaces/locations.ts";
import type { Check } from "./check.ts";

export function checkStateLocation(stateDir: string): Check[] {
  const usual = usualStateDirectory();
  const warning = (message: string, fix: string): Check => ({
    name: "state location",
    status: "warn",
    message,
    fix,
  });
  const move = (from: string): string =>
    `Close every client, then move ${from} to ${usual}${existsSync(usual) ? ", after moving that one aside" : ""}.`;
  const checks = packagedCopies().map((copy) =>
    warning(`A packaged app keeps state of its own in ${copy}, which the terminal does not see.`, move(copy)),
  );
  if (stateDir.includes(" ")) {
    checks.push(
      warning(
        `${stateDir} has a space in its path, on which some builds fail in a worktree.`,
        "Close every client, move it to a path with none, and name that in PATCHGATE_STATE_DIR.",
      ),
    );
  }
  return checks;
}

/** State below AppData that Windows has redirected into an MSIX package's own folder, where only that app sees it. */
function packagedCopies(): string[] {
  const appData = process.env["LOCALAPPDATA"];
  if (process.platform !== "win32" || !appData) return [];
  return entriesOf(join(appData, "Packages"))
    .map(({ name }) => join(appData, "Packages", name, "LocalCache", "Local", "patchgate", "Data"))
    .filter((copy) => existsSync(copy));
}
