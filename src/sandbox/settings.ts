import { isAbsolute } from "node:path";
import * as z from "zod";

const path = z
  .string()
  .refine(
    (value) => isAbsolute(value) || /^~(?:$|[/\\])/.test(value),
    "A sandbox path must be absolute or start with ~/",
  );

/** It is given to the engine as an argument, and must not pass for an option. */
const engineName = z.string().regex(/^[^\s-]\S*$/, "must be one word that does not start with a dash");

export const containerSchema = z.strictObject({
  image: engineName.describe("An image for Linux that the engine has. It is never pulled."),
  engine: z
    .enum(["docker", "podman"])
    .optional()
    .describe("The default is docker if it is on PATH, or else podman."),
  context: engineName
    .optional()
    .describe("A Docker context or Podman connection, such as one to another machine over SSH."),
  memory_mb: z.int().min(16).max(16_777_216).optional().describe("The most memory, in MiB. No swap is used."),
  cpus: z.number().min(0.01).max(4096).optional().describe("The most processors, such as 1.5."),
});

export type ContainerSettings = z.infer<typeof containerSchema>;

/** The owner's keys, for a workspace and for the top level of the configuration. */
export const sandboxShape = {
  sandbox: z
    .enum(["auto", "required", "off"])
    .optional()
    .describe(
      "auto (default): use the OS sandbox if it works. required: run nothing without it. off: never use it.",
    ),
  container: containerSchema
    .optional()
    .describe("Run steps and commands in this image, through Docker or Podman, in place of the OS sandbox."),
  close_home: z
    .boolean()
    .optional()
    .describe("Hide your home from sandboxed steps and jobs, but for toolchains and `sandbox_allow`."),
  sandbox_allow: z
    .strictObject({
      read: z.array(path).optional().describe("Hidden files, folders and sockets to make readable."),
      write: z.array(path).optional().describe("Further files and folders to make writable."),
      network: z.boolean().optional().describe("Give validation steps and jobs the network too."),
      temp_mb: z
        .int()
        .min(1)
        .max(1_048_576)
        .optional()
        .describe(
          "What each temp folder in memory may hold, in MiB. Default an eighth of the memory, or 1024.",
        ),
      env: z
        .array(z.string().min(1))
        .optional()
        .describe("Further variables: NAME or PREFIX_* passes yours on, NAME=value sets one."),
    })
    .optional()
    .describe("Widens what steps, jobs and agents can reach."),
};

export type SandboxSettings = z.infer<z.ZodObject<typeof sandboxShape>>;
