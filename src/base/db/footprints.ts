import * as z from "zod";
import { defineTable } from "./table.ts";

const footprintSchema = z.object({
  task_id: z.string(),
  files: z.array(
    z.object({
      path: z.string(),
      /** The digest of the bytes that APPLY wrote. Null where it left no file. */
      written: z.string().nullable(),
      /**
       * What was on disk before: base64, or null for no file. Left out when it was the base's blob, byte for byte.
       * Line-ending conversion and clean filters hide bytes from git, and REVERT must give those back too.
       */
      original: z.string().nullable().optional(),
      /** The permissions that it had, if a step moved it, deleted it or changed them. */
      permissions: z.number().optional(),
    }),
  ),
  /** The folders that APPLY created, parents first. */
  folders: z.array(z.string()),
});

/** What a proposal's latest APPLY did on disk. It stays after a COMMIT, which the owner may undo. */
export type Footprint = z.infer<typeof footprintSchema>;
export type FileFootprint = Footprint["files"][number];

export const footprints = defineTable("footprints", footprintSchema, ["files", "folders"]);
