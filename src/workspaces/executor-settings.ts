import * as z from "zod";
import { PatchgateError } from "../base/errors.ts";

/** These exist without configuration, each as the type of the same name. */
const BUILT_IN = ["codex", "claude", "dsh", "opencode", "gemini"] as const;

/** Not a name: it asks for the first available executor in the owner's order. */
export const AUTO = "auto";

const ROUTING_VARIABLE = "ENGINEERING_BRIDGE_CODEX_ROUTING_POLICY";

const typeSchema = z.enum([...BUILT_IN, "acp", "command"]);
const policySchema = z.enum(["inherit", "explicit"]);
// A day is far below the longest delay that a timer can hold.
const seconds = z.number().positive().max(86_400);

const entrySchema = z.strictObject({
  type: typeSchema.optional().describe("How to talk to the agent. A built-in name is its own type."),
  argv: z
    .array(z.string())
    .min(1)
    .optional()
    .describe(
      "The program and its leading arguments, run without a shell. Required for `acp` and `command`; `command` substitutes `{prompt}` and `{repo}`.",
    ),
  env: z.record(z.string(), z.string()).default({}).describe("Variables to set for the agent."),
  pass_env: z
    .array(z.string())
    .default([])
    .describe("Names of further variables that the agent inherits from Patchgate."),
  state_paths: z
    .array(z.string().regex(/^(~?[/\\]|[A-Za-z]:)/, "must be absolute or start with ~/"))
    .default([])
    .describe(
      "Files and folders that the agent may read and write inside the OS sandbox, such as its login.",
    ),
  allow_shell: z
    .boolean()
    .default(false)
    .describe("Let Claude Code or an ACP agent run commands. They can reach the network and its login."),
  timeout_seconds: seconds.default(900).describe("The longest that one run of the agent may take."),
  // Codex waits 300 s for a silent model before it reconnects, and is given the time to do so.
  stall_seconds: seconds
    .default(360)
    .describe("The longest silence of an agent that streams events, while no command is running."),
  rpc_timeout_seconds: seconds.default(30).describe("The longest wait for the answer to a short request."),
  max_budget_usd: z
    .number()
    .positive()
    .default(5)
    .describe("The most that one task may cost, over all its rounds, for an agent that reports its cost."),
});

export const executorsSchema = z
  .record(z.string().min(1), entrySchema)
  .superRefine((entries, context) => {
    for (const [name, entry] of Object.entries(entries)) {
      const refuse = (message: string, ...key: string[]): void =>
        context.addIssue({ code: "custom", message, path: [name, ...key] });
      if (name === AUTO) refuse(`"${AUTO}" is reserved: give this executor another name`);
      else if (entry.type === undefined && !builtIn(name)) {
        refuse(`is required, as one of ${typeSchema.options.join(", ")}`, "type");
      } else if (entry.type !== undefined && !builtIn(entry.type) && entry.argv === undefined) {
        refuse(`is required for the type ${entry.type}`, "argv");
      }
    }
  })
  .default({})
  .describe(`Coding agents by name. ${BUILT_IN.join(", ")} exist already, and can be adjusted here.`);

/** The top-level keys of the configuration that concern executors. */
export const executorSettingsShape = {
  codex_routing_policy: policySchema
    .optional()
    .describe("`explicit`: every Codex task must name `model` and `reasoning_effort`. Default `inherit`."),
  executor_order: z
    .array(z.string())
    .optional()
    .describe('The executors that `executor: "auto"` tries, in order. Default: built-in ones, then yours.'),
};

export type ExecutorType = z.infer<typeof typeSchema>;
type RoutingPolicy = z.infer<typeof policySchema>;

export interface ExecutorConfig {
  executors: z.infer<typeof executorsSchema>;
  codex_routing_policy?: RoutingPolicy;
  executor_order?: string[];
}

export interface Executor extends z.infer<typeof entrySchema> {
  name: string;
  type: ExecutorType;
  argv: string[];
}

/** Every executor with its defaults filled in: the built-in ones first. */
export function configuredExecutors({ executors }: ExecutorConfig): Executor[] {
  return [...new Set([...BUILT_IN, ...Object.keys(executors)])].map((name) => {
    const entry = executors[name] ?? entrySchema.parse({});
    const type = typeSchema.parse(entry.type ?? name);
    return { ...entry, name, type, argv: entry.argv ?? [type] };
  });
}

/** `explicit` when either source asks for it, so that neither can weaken the other. */
export function routingPolicy(configured: RoutingPolicy | undefined, env: NodeJS.ProcessEnv): RoutingPolicy {
  const variable = policySchema.optional().safeParse(env[ROUTING_VARIABLE]);
  if (!variable.success) {
    throw new PatchgateError(
      "INVALID_CONFIGURATION",
      `${ROUTING_VARIABLE} is ${JSON.stringify(env[ROUTING_VARIABLE])}, which is no routing policy.`,
      `Set it to ${policySchema.options.join(" or ")}, or unset it.`,
    );
  }
  return configured === "explicit" || variable.data === "explicit" ? "explicit" : "inherit";
}

function builtIn(name: string): boolean {
  return BUILT_IN.some((known) => known === name);
}
