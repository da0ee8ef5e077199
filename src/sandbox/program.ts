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

/** `scratch` is a private folder. Only a sandbox in which nothing has run is tried again, so no program runs twice. */
export async function startProgram(
  command: Command,
  sandbox: Sandbox,
  confinement: Confinement,
  scratch: string,
): Promise<Program> {
  if (process.platform === "win32") return startOnWindows(command);
  const argv = [process.execPath, "--input-type=commonjs", "--eval", LAUNCHER];
  for (let attempt = 1; ; attempt++) {
    const confined = sandbox.confine({ ...command, argv }, confinement);
    const pipe = await pipeMaker(scratch, 1)();
    // The program's variables, LD_PRELOAD or NODE_OPTIONS among them, reach neither the sandbox nor the launcher.
    const child = startChild({ ...confined, env: {}, errorOutput: pipe?.writeEnd });
    pipe?.closeWriteEnd();
    const output = pipe?.readEnd ?? child.stderr;
    const failed = once(child.stdout, "readable").then(() => child.stdout.readableLength === 0);
    const report = failed.then(() => json(child.stdout)).catch(() => undefined);
    const exit = child.exit.then(
      async (wrapper) => exitSchema.safeParse(await report).data ?? { kind: "unreported" as const, wrapper },
    );
    if (
      attempt === START_ATTEMPTS ||
      !(await Promise.race([failed, sleep(START_WAIT_MS, false, { ref: false })]))
    ) {
      child.stdin.end(JSON.stringify({ argv: command.argv, env: confined.env }));
      return { ...child, outputs: [output], exit };
    }
    output.destroy();
    child.stdin.end();
    await child.stop();
  }
}
