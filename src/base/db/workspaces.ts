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

/** What was detected in each repository. `stamp` and `programs` say from what, and so when it must be detected anew. */
export const detections = defineTable(
  "detections",
  z.object({
    root: z.string(),
    stamp: z.string(),
    programs: z.record(z.string(), z.tuple([z.string(), z.number()]).nullable()),
    result: z.unknown(),
  }),
  ["programs", "result"],
);
