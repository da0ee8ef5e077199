import * as z from "zod";
import { executorSettingsShape, executorsSchema } from "./executor-settings.ts";
import { sandboxShape } from "../sandbox/settings.ts";
import { profileSchema } from "../base/schemas/profile.ts";
import { worktreeSettingsSchema } from "../worktree/settings.ts";

const text = z.string().min(1);

/** The element of a command's argv that stands for the paths that a caller gives. */
export const PATHS_PLACEHOLDER = "{paths}";

const argv = z
  .array(z.string())
  .min(1)
  .refine(([program]) => program !== PATHS_PLACEHOLDER, `${PATHS_PLACEHOLDER} cannot be the program`)
  .describe(`Run without a shell. An element ${PATHS_PLACEHOLDER} stands for the caller's paths.`);

const paths_as = z
  .string()
  .regex(/^[^{]/, "must begin with fixed text, so that no file's name can become an option")
  .regex(/\{(?:folder|names?)\}/, "must hold {folder}, {name} or {names}")
  .optional()
  .describe("For a runner that takes no paths: the argument that each becomes, such as --test={name}.");

const pathRouteSchema = z.strictObject({
  folder: text.describe("It takes the paths in this folder, and runs there."),
  match: text.optional().describe("It takes only the paths that match this gitignore pattern there."),
  argv,
  paths_as,
});

export type PathRoute = z.infer<typeof pathRouteSchema>;

const commandSchema = z.union(
  [
    argv,
    z.strictObject({
      argv,
      paths_as,
      by_path: z
        .array(pathRouteSchema)
        .optional()
        .describe("Other programs for some paths. The first that fits runs."),
      network: z
        .boolean()
        .optional()
        .describe("Let it reach the package registries. The default is sandbox_allow.network."),
      prepare: z.boolean().optional().describe("With false, the profile's preparation does not run first."),
    }),
  ],
  {
    error:
      'must be a list of words such as ["npm", "test"], or {"argv": [...], "network": true, "prepare": false}',
  },
);

/** Keys that a workspace may set, and that a project root or the top level may set as defaults. */
const policyShape = {
  allow_unrelated_changes: z
    .boolean()
    .optional()
    .describe("Only the patch's own paths must be clean. Other edits are left exactly as they are."),
  validation: profileSchema.optional().describe("The owner's profile. CONFIGURE cannot replace it."),
  require_pass: z
    .boolean()
    .optional()
    .describe("APPLY needs a PASS for this tree under the current profile."),
  approval: z
    .enum(["auto", "word", "human"])
    .optional()
    .describe(
      "Whether a person must approve as well: always (`human`), never (`word`), or where the host has a dialog (`auto`).",
    ),
  protected_paths: z
    .array(text)
    .optional()
    .describe("Patterns in gitignore syntax, added to the defaults. `!` lifts one."),
  commit_hooks: z.boolean().optional().describe("Run the repository's commit hooks."),
  write_timeout_seconds: z
    .number()
    .positive()
    .max(3600)
    .optional()
    .describe("The deadline of one APPLY, COMMIT or REVERT, with its filters, hooks and signing."),
  commands: z.record(text, commandSchema).optional().describe("Commands that a model may run by name."),
  free_commands: z.boolean().optional().describe("With false, a model may run only the named commands."),
  job_timeout_seconds: z
    .int()
    .min(1)
    .max(604_800)
    .optional()
    .describe(
      "The longest that a command may run. Default a day for a named one, and an hour for any other.",
    ),
  worktrees: worktreeSettingsSchema.optional().describe("How temporary worktrees are made and kept."),
  ...sandboxShape,
};

export const policySchema = z.object(policyShape);

const root = text.describe("A folder: absolute, starting with `~`, or relative to this file.");

const manualSchema = z.strictObject({
  kind: z.literal("workspace").optional(),
  id: text.max(128).optional().describe("The name that tools use. The default is the folder's name."),
  root,
  allow_write: z.boolean().default(false).describe("Permit APPLY, COMMIT and REVERT."),
  ...policyShape,
});

const projectRootSchema = z.strictObject({
  kind: z.literal("project_root").describe("Chat may bind or create repositories below this folder."),
  root,
  ...policyShape,
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  workspaces: z
    .array(
      z.discriminatedUnion("kind", [manualSchema, projectRootSchema], {
        error: (issue) =>
          issue.code === "invalid_union" ? 'must be "project_root", or left out for a workspace' : undefined,
      }),
    )
    .default([]),
  executors: executorsSchema,
  ...executorSettingsShape,
  approval_minutes: z.number().positive().default(60).describe("How long a person's approval stays valid."),
  retention_days: z
    .number()
    .min(0)
    .default(30)
    .describe("Finished tasks, with their logs and refs, are pruned this long after their last change."),
  ...policyShape,
});

export type PolicyEntry = z.infer<typeof policySchema>;
export type ManualEntry = z.infer<typeof manualSchema> & { id: string };
export type ProjectRoot = z.infer<typeof projectRootSchema>;

/** The configuration as loaded: every root is a real path, and every workspace has its id. */
export interface Config extends Omit<z.infer<typeof configSchema>, "workspaces"> {
  /** Where the configuration is read from, whether or not the file exists. */
  file: string;
  workspaces: ManualEntry[];
  projectRoots: ProjectRoot[];
  /** When it is set, a caller knows only the workspaces at these roots. */
  reach?: readonly string[];
  /** Set in a server that is reached, with its review page, at this public address. */
  publicOrigin?: string;
  /** The roots that only the state directory knows, and that were added to be read. */
  unlisted?: readonly string[];
}
