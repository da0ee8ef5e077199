import { messageOf } from "../../../base/errors.ts";
import { plural } from "../../../base/text.ts";
import type { ImportRow } from "../../../base/db/imports.ts";
import type { Context } from "../../../workspaces/context.ts";
import { type Sidecar, findSidecars, isFinished } from "./sidecars.ts";

/** Imports the sidecars that have a record left to try. It never fails, and loads no more code when there are none. */
export function startImport(
  context: Context,
  onNotice: (message: string) => void,
): Promise<void> | undefined {
  const stopped = (error: unknown): undefined => {
    onNotice(`The import from Engineering Bridge stopped, until the next start: ${messageOf(error)}`);
  };
  try {
    const sidecars = findSidecars(context.config.file).filter((sidecar) => !isFinished(context.db, sidecar));
    return sidecars.length > 0 ? importAndTell(context, sidecars, onNotice).catch(stopped) : undefined;
  } catch (error) {
    return stopped(error);
  }
}

async function importAndTell(
  context: Context,
  sidecars: Sidecar[],
  onNotice: (message: string) => void,
): Promise<void> {
  const [{ importSidecars }, { describeOutcome }] = await Promise.all([
    import("./import.ts"),
    import("./outcomes.ts"),
  ]);
  let imported = 0;
  const onOutcome = (row: ImportRow): void => {
    if (row.outcome === "imported") imported++;
    if (row.problem) onNotice(`${describeOutcome(row)} ${row.problem.hint}`);
  };
  await importSidecars({ context, onOutcome }, sidecars);
  if (imported > 0) onNotice(`Imported ${plural(imported, "record")} from Engineering Bridge.`);
}
