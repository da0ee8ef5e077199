import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { PatchgateError } from "../../../base/errors.ts";
import { plural } from "../../../base/text.ts";
import { imports } from "../../../base/db/imports.ts";
import { checkIntegrity } from "../../../base/db/upkeep.ts";
import { isAlive } from "../../../base/process/identity.ts";
import { describeOutcome } from "../../../operations/maintenance/bridge/outcomes.ts";
import { findSidecars, isFinished } from "../../../operations/maintenance/bridge/sidecars.ts";
import { databaseFile, openDatabase, RESTORE_ADVICE, type Database } from "../../../base/db/database.ts";
import { journal } from "../../../base/db/journal.ts";
import { findProposal } from "../../../base/db/proposals.ts";
import { MIB } from "../../../base/limits.ts";
import { failed, passed, type Check } from "./check.ts";

const LOW_SPACE_MIB = 500;

interface StateFindings {
  checks: Check[];
  /** Only if there is one and it is sound. None is created. */
  db?: Database;
}

export function checkState(stateDir: string): StateFindings {
  const name = "state";
  try {
    let nearest = stateDir;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    if (!statSync(nearest).isDirectory()) throw new Error(`${nearest} is not a folder.`);
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    const space = checkSpace(nearest);
    if (!existsSync(databaseFile(stateDir))) {
      return { checks: [passed(name, `Nothing is stored in ${stateDir} yet.`), ...space] };
    }
    const db = openDatabase(stateDir);
    requireSound(db, stateDir);
    return {
      db,
      checks: [passed(name, `The database in ${stateDir} is sound.`), ...space, ...checkJournal(db)],
    };
  } catch (error) {
    return {
      checks: [failed(name, error, "Make it a folder that you can write to, or set PATCHGATE_STATE_DIR.")],
    };
  }
}

function requireSound(db: Database, stateDir: string): void {
  const verdict = checkIntegrity(db);
  if (verdict === "ok") return;
  throw new PatchgateError(
    "INTERNAL_ERROR",
    `The database ${databaseFile(stateDir)} is damaged: ${verdict.replaceAll("\n", " ")}`,
    RESTORE_ADVICE,
  );
}

function checkSpace(folder: string): Check[] {
  const { bavail, bsize } = statfsSync(folder);
  const free = Math.floor((bavail * bsize) / MIB);
  if (free >= LOW_SPACE_MIB) return [];
  const message = `Only ${free} MiB are free for worktrees and logs.`;
  return [{ name: "disk", status: "warn", message, fix: "Free some space. `patchgate gc` may help." }];
}

/** An interrupted write is only reported, since recovering it would write to the repository. */
function checkJournal(db: Database): Check[] {
  return journal.all(db).flatMap(({ root, owner, intent }): Check[] => {
    if (!intent || (owner && isAlive(owner))) return [];
    const message = `The ${intent.action} of ${intent.task_id} in ${root} was cut off.`;
    const fix = "Run `patchgate list` there. It finishes or undoes the write, or says what is in the way.";
    return [{ name: "journal", status: "warn", message, fix }];
  });
}

export function checkBridge(configFile: string, db: Database | undefined): Check[] {
  return findSidecars(configFile).flatMap((sidecar): Check[] => {
    const name = `Engineering Bridge ${sidecar.kind}`;
    const rows = db ? imports.all(db, { file: sidecar.file }) : [];
    const problems = rows.flatMap((row): Check[] => {
      // A caveat on an imported proposal lapses once that proposal has moved on.
      const id = row.subject.replace(/^proposal /, "");
      const lapsed = row.outcome === "imported" && db && findProposal(db, id)?.state !== "proposed";
      if (!row.problem || lapsed) return [];
      return [{ name, status: "warn", message: describeOutcome(row), fix: row.problem.hint }];
    });
    if (!(db && isFinished(db, sidecar)) && !rows.some(({ outcome }) => outcome === "waiting")) {
      const fix = "Start the server with this configuration.";
      return [
        { name, status: "warn", message: `${sidecar.file} is still to be imported.`, fix },
        ...problems,
      ];
    }
    const imported = rows.filter(({ outcome }) => outcome === "imported").length;
    return [passed(name, `${plural(imported, "record")} imported.`), ...problems];
  });
}
