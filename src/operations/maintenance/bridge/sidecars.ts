import { statSync } from "node:fs";
import type { Database } from "../../../base/db/database.ts";
import { marks } from "../../../base/db/marks.ts";
import { SIDECAR_SUFFIXES } from "../../../workspaces/locations.ts";

export interface Sidecar {
  kind: keyof typeof SIDECAR_SUFFIXES;
  file: string;
  /** Changes whenever the file does. */
  stamp: string;
}

/** The sidecars beside a configuration, those first that the others depend on. It costs one `stat` for each kind. */
export function findSidecars(configFile: string): Sidecar[] {
  return (["workspaces", "profiles", "proposals"] as const).flatMap((kind) => {
    const file = configFile + SIDECAR_SUFFIXES[kind];
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? [{ kind, file, stamp: `${stats.size} ${stats.mtimeMs}` }] : [];
  });
}

/** Whether the file, as it is now, has no record left to try. It is then not even read. */
export function isFinished(db: Database, sidecar: Sidecar): boolean {
  return marks.first(db, { name: markOf(sidecar) }) !== undefined;
}

export function markOf({ file, stamp }: Sidecar): string {
  return `imported ${file} ${stamp}`;
}
