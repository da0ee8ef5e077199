import { once } from "node:events";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { startChild, type Command } from "../base/process/child.ts";
import type { Confinement } from "./confinement.ts";
import type { Program } from "./environment.ts";
import { START_ATTEMPTS } from "./namespaces.ts";
import { pipeMaker } from "./pipes.ts";
import type { Sandbox } from "./sandbox.ts";
import { startOnWindows } from "./windows.ts";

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
  const pipe = await pipeMaker(scratch, 1)();
  // The program's variables, LD_PRELOAD or NODE_OPTIONS among them, reach neither the sandbox nor the launcher.
  const child = startChild({ ...command, env: {}, errorOutput: pipe?.writeEnd });
  pipe?.closeWriteEnd();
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
