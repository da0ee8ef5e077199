import { changeStamp } from "../base/db/database.ts";
import type { Engine } from "./engine.ts";

/** Differs after any change to the stored state. Undefined while another process has that locked: it never waits. */
export function stateStamp({ db }: Engine): string | undefined {
  return db.isFree("read") ? changeStamp(db) : undefined;
}
