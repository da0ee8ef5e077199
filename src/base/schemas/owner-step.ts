import * as z from "zod";

/** What only a person may do to a file. A model asks for it, and a proposal holds it below its patch. */
export const ownerStepSchema = z.strictObject({
  action: z.enum(["move", "delete", "make_executable"]),
  path: z.string(),
  to: z.string().optional(),
});

export type OwnerStep = z.infer<typeof ownerStepSchema>;
