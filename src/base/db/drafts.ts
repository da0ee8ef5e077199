import * as z from "zod";
import { defineTable } from "./table.ts";

/** What a person has typed on the review page and not yet sent. The page chooses the keys. */
export const drafts = defineTable(
  "drafts",
  z.object({ task_id: z.string(), key: z.string(), text: z.string() }),
);
