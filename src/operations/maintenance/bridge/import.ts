import type { Database } from "../../../base/db/database.ts";
import { imports } from "../../../base/db/imports.ts";
import { marks } from "../../../base/db/marks.ts";
import { attempt, type Importer } from "./outcomes.ts";
import { importProposal, parentsFirst } from "./proposals.ts";
import { readSidecar, type RawRecord } from "./records.ts";
import { type Sidecar, markOf } from "./sidecars.ts";
import { importProfile, importWorkspace } from "./workspaces.ts";

const IMPORTS = { workspaces: importWorkspace, profiles: importProfile, proposals: importProposal };

/**
 * Imports each record of Engineering Bridge's sidecars once, and only reads the files. A record and the note that
 * it is done are saved together, so concurrent processes and a start after a crash go on where the last one stopped.
 */
export async function importSidecars(importer: Importer, sidecars: readonly Sidecar[]): Promise<void> {
  const { context } = importer;
  for (const sidecar of sidecars) {
    const { kind, file } = sidecar;
    let records: RawRecord[];
    try {
      records = readSidecar(sidecar);
    } catch (error) {
      await attempt(importer, { file, subject: `sidecar ${file}`, content: null }, () =>
        Promise.reject(error),
      );
      continue;
    }
    forgetVanished(context.db, file, records);
    for (const record of kind === "proposals" ? parentsFirst(records) : records) {
      await attempt(importer, record, (started) => IMPORTS[kind](context, record.content, started));
    }
    if (!imports.first(context.db, { file, outcome: "waiting" })) {
      marks.put(context.db, { name: markOf(sidecar), at: Date.now() });
    }
  }
}

/** Forgets the problems of records that are no longer in the file. */
function forgetVanished(db: Database, file: string, records: readonly RawRecord[]): void {
  const present = new Set(records.map(({ subject }) => subject));
  for (const { subject, outcome } of imports.all(db, { file })) {
    if (outcome === "imported" || present.has(subject)) continue;
    imports.remove(db, { file, subject, outcome });
  }
}
