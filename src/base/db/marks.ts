import * as z from "zod";
import { defineTable } from "./table.ts";

/** When a piece of housekeeping was last done, by its name. */
export const marks = defineTable("marks", z.object({ name: z.string(), at: z.number() }));
