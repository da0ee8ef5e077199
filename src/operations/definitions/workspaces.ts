import * as z from "zod";
import { VERSION } from "../../base/version.ts";
import { describeExecutors } from "../../agents/executors/catalog.ts";
import { sandboxStatus } from "../../sandbox/sandbox.ts";
import { bindProject, createProject } from "../onboarding/projects.ts";
import { authorizeWrite, configureProfile } from "../onboarding/settings.ts";
import { profileSchema } from "../../base/schemas/profile.ts";
import { describeWorkspace, workspaceOverviewSchema } from "../../workspaces/overview.ts";
import { listWorkspaces } from "../../workspaces/registry.ts";
import { confirmation, id } from "../arguments.ts";
import { defineOperation } from "../definition.ts";

const bound = z.object({ workspace_id: z.string(), root: z.string(), allow_write: z.boolean() });

const executorSchema = z.object({
  name: z.string(),
  type: z.string(),
  available: z.boolean(),
  fix: z.string().optional(),
  warning: z.string().optional(),
  confinement: z.string(),
  abilities: z.array(z.string()).readonly(),
});

/** Each costs a git process. */
const DESCRIBED_AT_ONCE = 16;

export const workspaceOperations = {
  list_workspaces: defineOperation({
    description:
      "List the repositories you may use, with HEAD and permissions, and the coding agents available.",
    effect: "reads",
    principal: "model",
    input: { query: z.string().optional().describe("Part of an id or a path.") },
    output: z.object({
      workspaces: z.array(workspaceOverviewSchema),
      project_roots: z.array(z.string()),
      executors: z.array(executorSchema),
      version: z.string(),
    }),
    async run(context, { query = "" }) {
      const { config, db } = context;
      const matching = listWorkspaces(context).filter(({ id, root }) =>
        `${id}\n${root}`.toLowerCase().includes(query.toLowerCase()),
      );
      const sandboxed = config.sandbox !== "off" && (await sandboxStatus()).available;
      const workspaces = [];
      while (matching.length > 0) {
        const some = matching.splice(0, DESCRIBED_AT_ONCE);
        workspaces.push(...(await Promise.all(some.map((one) => describeWorkspace(db, one)))));
      }
      return {
        workspaces,
        project_roots: config.reach ? [] : config.projectRoots.map(({ root }) => root),
        executors: describeExecutors(config, sandboxed),
        version: VERSION,
      };
    },
  }),
  bind_project: defineOperation({
    description: "Register an existing repository below a project root, as a read-only workspace.",
    effect: "adds",
    principal: "model",
    input: { project_path: id.describe("Absolute path."), confirmation: confirmation("BIND") },
    output: bound.extend({ source: z.string() }),
    run: (context, input) => bindProject(context, input.project_path, input.confirmation),
  }),
  create_project: defineOperation({
    description: "Create an empty repository below a project root, as a read-only workspace.",
    effect: "adds",
    principal: "model",
    input: { parent: id.describe("Absolute path."), name: id, confirmation: confirmation("CREATE") },
    output: bound.extend({ git: z.object({ initialized: z.literal(true), head: z.literal("unborn") }) }),
    run: (context, input) => createProject(context, input.parent, input.name, input.confirmation),
  }),
  authorize_workspace_write: defineOperation({
    description: "Permit APPLY, COMMIT and REVERT in a bound or created workspace.",
    effect: "replaces",
    principal: "model",
    input: { workspace_id: id, confirmation: confirmation("AUTHORIZE") },
    output: bound.omit({ root: true }),
    run: (context, input) => authorizeWrite(context, input.workspace_id, input.confirmation),
  }),
  configure_validation_profile: defineOperation({
    description:
      "Replace the commands that validate this workspace's proposals. Show them to the user first.",
    effect: "replaces",
    principal: "model",
    input: { workspace_id: id, profile: profileSchema, confirmation: confirmation("CONFIGURE") },
    output: profileSchema.extend({ removed_checks: z.array(z.string()).optional() }),
    run: (context, input) => configureProfile(context, input.workspace_id, input.profile, input.confirmation),
  }),
};
