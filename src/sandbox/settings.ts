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
      "required (default): run nothing without the OS sandbox. auto: run unconfined where it does not work. off: never use it.",
    ),
  container: containerSchema
    .optional()
    .describe("Run steps and commands in this image, through Docker or Podman, in place of the OS sandbox."),
  close_home: z
    .boolean()
    .optional()
    .describe(
      "With false, sandboxed programs can read your home and other folders, but for the usual credentials.",
    ),
  sandbox_allow: z
    .strictObject({
      read: z.array(path).optional().describe("Hidden files, folders and sockets to make readable."),
      write: z.array(path).optional().describe("Further files and folders to make writable."),
      network: z
        .boolean()
        .optional()
        .describe("Give every step and command the whole network, your loopback included."),
      hosts: z
        .array(
          z
            .string()
            .regex(
              /^(\*\.)?[\w.-]+(:\d+)?$/,
              'must be a host such as "example.com", "*.example.com" or "example.com:8443", with no scheme or path',
            ),
        )
        .optional()
        .describe("More hosts that preparation and `network` commands may reach."),
      ports: z
        .array(
          z
            .int()
            .min(1024, "must be 1024 or more, since the sandbox cannot listen on a lower one")
            .max(65_535),
        )
        .optional()
        .describe("Ports of your loopback that steps and commands may reach, such as a database's."),
      temp_mb: z
        .int()
        .min(1)
        .max(1_048_576)
        .optional()
        .describe(
          "What each temp folder in memory may hold, in MiB. By default an eighth of the memory and at least 1024; in a container, 1024.",
        ),
      env: z
        .array(z.string().min(1))
        .optional()
        .describe("Further variables: NAME or PREFIX_* passes yours on, NAME=value sets one."),
    })
    .optional()
    .describe("Widens what steps, commands and agents can reach."),
};

export type SandboxSettings = z.infer<z.ZodObject<typeof sandboxShape>>;

/** Whether every program has the network. In a container, only one that asks for it does. */
export function hasWholeNetwork({ container, sandbox_allow }: SandboxSettings): boolean {
  return !container && sandbox_allow?.network === true;
}
