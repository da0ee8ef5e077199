import { readdirSync, statSync, type Dirent, type Stats } from "node:fs";

/** Follows links. Undefined for whatever cannot be reached, for any reason. */
export function inspectTarget(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** None for a folder that cannot be listed. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
