import { existsSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../../base/paths.ts";
import { entriesOf } from "../../../sandbox/inspect.ts";
import { stateLocations } from "../../../workspaces/locations.ts";
import type { Check } from "./check.ts";

/** Patchgate never moves state itself, since a server of any version may have it open. */
export function checkStateLocation(stateDir: string): Check[] {
  const { usual, earlier } = stateLocations();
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
  const spaceHarm = "has a space in its path, on which some builds fail in a worktree.";
  if (earlier !== undefined && realPath(earlier) === stateDir) {
    const harm =
      process.platform === "win32"
        ? "is below AppData, which a packaged app such as Claude Desktop does not share with the terminal."
        : spaceHarm;
    checks.push(warning(`${earlier} ${harm}`, move(earlier)));
  } else if (stateDir.includes(" ")) {
    checks.push(
      warning(
        `${stateDir} ${spaceHarm}`,
        "Close every client, move it to a path with none, and name that in PATCHGATE_STATE_DIR.",
      ),
    );
  }
  return checks;
}

/** Where Windows put the state of version 0.1.0, if an MSIX package started that. */
function packagedCopies(): string[] {
  const appData = process.env["LOCALAPPDATA"];
  if (process.platform !== "win32" || !appData) return [];
  return entriesOf(join(appData, "Packages"))
    .map(({ name }) => join(appData, "Packages", name, "LocalCache", "Local", "patchgate", "Data"))
    .filter((copy) => existsSync(copy));
}
