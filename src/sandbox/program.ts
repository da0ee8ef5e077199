import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { startChild, type Command, type Exit } from "../base/process/child.ts";
import type { Confinement } from "./confinement.ts";
import type { Program } from "./environment.ts";
import { outputOf } from "../base/process/output.ts";
import { findOnPath } from "../base/process/find-program.ts";
import { START_ATTEMPTS } from "./namespaces.ts";
import type { Sandbox } from "./sandbox.ts";

/**
 * Runs inside the sandbox and reports how the program ended. A sandbox's own exit code cannot tell a
 * failed test from a failed mount or a missing program, nor `exit 137` from SIGKILL.
 * Both outputs of the program go to one descriptor, which keeps their order. The report starts with a blank line,
 * which says that the sandbox is up.
 */
const LAUNCHER = `
const fs = require("node:fs");
fs.writeSync(1, "\\n");
const { argv, env } = JSON.parse(fs.readFileSync(0, "utf8"));
process.on("SIGTERM", () => {});
const { error, signal, status } = require("node:child_process")
  .spawnSync(argv[0], argv.slice(1), { env, stdio: ["ignore", 2, 2] });
fs.writeSync(1, JSON.stringify(
  error ? { kind: "spawn_error", message: error.code } : signal ? { kind: "signal", signal } : { kind: "exit", code: status }
));`;

const exitSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("exit"), code: z.int() }),
  z.object({ kind: z.literal("signal"), signal: z.string() }),
  z.object({ kind: z.literal("spawn_error"), message: z.string() }),
]);

/** A sandbox that takes longer than this to start is left to the step's own time limit. */
const START_WAIT_MS = 5000;

/** A sandbox that has been started, in which nothing runs yet but the launcher. Call `launch` or `dismiss`. */
interface Launcher {
  /** Whether the sandbox ended before the launcher ran. */
  hasFailed(): Promise<boolean>;
  launch(argv: readonly string[]): Program;
  dismiss(): Promise<void>;
}

/** `scratch` is a private folder. Only a sandbox in which nothing has run is tried again, so no program runs twice. */
export async function startProgram(
  command: Command,
  sandbox: Sandbox,
  confinement: Confinement,
  scratch: string,
): Promise<Program> {
  if (process.platform === "win32") return startOnWindows(command);
  for (let attempt = 1; ; attempt++) {
    const launcher = await startLauncher(launcherCommand(command, sandbox, confinement), scratch);
    if (attempt === START_ATTEMPTS || !(await launcher.hasFailed())) return launcher.launch(command.argv);
    await launcher.dismiss();
  }
}

/** The command that starts the sandbox round the launcher. Its `env` is what the program will get. */
function launcherCommand(command: Command, sandbox: Sandbox, confinement: Confinement): Command {
  const argv = [process.execPath, "--input-type=commonjs", "--eval", LAUNCHER];
  return sandbox.confine({ ...command, argv }, confinement);
}

async function startLauncher(command: Command, scratch: string): Promise<Launcher> {
  const pipe = process.platform === "linux" ? await createPipe(scratch) : undefined;
  // The program's variables, LD_PRELOAD or NODE_OPTIONS among them, reach neither the sandbox nor the launcher.
  const child = startChild({ ...command, env: {}, errorOutput: pipe?.writeEnd });
  if (pipe) closeSync(pipe.writeEnd);
  const output = pipe?.readEnd ?? child.stderr;
  const failed = once(child.stdout, "readable").then(() => child.stdout.readableLength === 0);
  const report = failed.then(() => json(child.stdout)).catch(() => undefined);
  const exit = child.exit.then(
    async (wrapper) => exitSchema.safeParse(await report).data ?? { kind: "unreported" as const, wrapper },
  );
  return {
    hasFailed: () => Promise.race([failed, sleep(START_WAIT_MS, false, { ref: false })]),
    launch(argv) {
      child.stdin.end(JSON.stringify({ argv, env: command.env }));
      return { ...child, outputs: [output], exit };
    },
    async dismiss() {
      output.destroy();
      child.stdin.end();
      await child.stop();
    },
  };
}

/**
 * Node's own pipes are sockets, on which Linux fails `echo > /dev/stderr`. macOS does not, and there Node would
 * never see the end of a named pipe.
 */
async function createPipe(scratch: string): Promise<{ readEnd: Socket; writeEnd: number }> {
  const path = join(scratch, randomUUID());
  await outputOf("mkfifo", [path], { env: { PATH: `/usr/bin:/bin:${process.env["PATH"]}` } });
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, constants.O_WRONLY);
  unlinkSync(path);
  return { readEnd: new Socket({ fd, readable: true, writable: false }), writeEnd };
}

/** A missing program is looked for first, because cmd.exe would report it as exit code 1. */
function startOnWindows({ argv: [name = "", ...args], cwd, env }: Command): Program {
  const found = findOnPath(/[/\\]/.test(name) ? resolve(cwd, name) : name, env["PATH"]);
  if (found === undefined) return notStarted("ENOENT");
  if (/\.(cmd|bat)$/i.test(found) && args.some((argument) => isAlteredByCmd(argument, env))) {
    return notStarted("a batch file cannot take an argument with a line break or a %VARIABLE%");
  }
  const child = startChild({ argv: [found, ...args], cwd, env });
  child.stdin.end();
  return { ...child, outputs: [child.stdout, child.stderr] };
}

/** cmd.exe ends a command at a line break, and may expand a variable even where it is escaped. */
function isAlteredByCmd(argument: string, env: Command["env"]): boolean {
  const names = Object.keys(env).map((name) => `%${name.toUpperCase()}%`);
  return /[\r\n]/.test(argument) || names.some((name) => argument.toUpperCase().includes(name));
}

function notStarted(message: string): Program {
  const exit = Promise.resolve<Exit>({ kind: "spawn_error", message });
  return { id: undefined, outputs: [], exit, stop: async () => true };
}
