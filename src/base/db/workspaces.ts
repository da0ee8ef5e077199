import * as z from "zod";
import { defineTable } from "./table.ts";

/** Repositories that were bound or created from chat. */
export const managedWorkspaces = defineTable(
  "managed_workspaces",
  z.object({ id: z.string(), root: z.string(), allow_write: z.boolean() }),
  ["allow_write"],
);

/** Profiles that were set from chat, by repository. */
export const profiles = defineTable("profiles", z.object({ root: z.string(), profile: z.unknown() }), [
  "profile",
]);
