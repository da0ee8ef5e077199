import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { startChild, type Command } from "../base/process/child.ts";
import { killMarked } from "../base/process/marked.ts";
import { shellCommand } from "../base/shell.ts";
import type { Confinement } from "./confinement.ts";
import type { Program } from "./environment.ts";
import { START_ATTEMPTS } from "./namespaces.ts";
import { pipeMaker, type Pipe } from "./pipes.ts";
import type { Sandbox } from "./sandbox.ts";
import { exitOfStatus } from "./shell-status.ts";
import { startOnWindows } from "./windows.ts";

/**
 * Runs inside the sandbox, says on its standard output whether the program can start, and becomes that program. A
 * step's launcher also tells `exit 137` from SIGKILL, which a verdict needs, but it takes 40 ms to start.
 * The program's variables, LD_PRELOAD among them, come packed in one, so that they do not reach the sandbox itself.
 */
const LAUNCHER = `eval "$PATCHGATE_SETUP"; unset PATCHGATE_SETUP
case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac ||
  { case $1 in */*) [ -e "$1" ] ;; *) false ;; esac && echo EACCES || echo ENOENT; exit; }
echo started
exec "$@" >&2`;

const MARK = "PATCHGATE_COMMAND";
const PIPES_AT_A_TIME = 32;

type Start = (
  command: Command,
  sandbox: Sandbox,
  confinement: Confinement,
  hasInput?: boolean,
) => Promise<Program>;

/** Starts the programs of a live instance. `scratch` is a private folder. */
export function commandStarter(scratch: string): Start {
  const makePipe = pipeMaker(scratch, PIPES_AT_A_TIME);
  return async (command, sandbox, confinement, hasInput = false) => {
    if (process.platform === "win32") return startOnWindows(command, hasInput);
    const argv = ["/bin/sh", "-c", LAUNCHER, "sh", ...command.argv];
    const confined = sandbox.confine({ ...command, argv }, confinement);
    // Only a sandbox in which nothing has run is tried again.
    for (let attempt = 1; ; attempt++) {
      const { program, isUp } = await launch(confined, sandbox.kind, await makePipe());
      if (!hasInput) program.input?.end();
      if (isUp || attempt === START_ATTEMPTS) return program;
      for (const output of program.outputs) output.destroy();
    }
  };
}

async function launch(
  command: Command,
  kind: Sandbox["kind"],
  pipe: Pipe | undefined,
): Promise<{ program: Program; isUp: boolean }> {
  // Without a pid namespace, a process that leaves its group is known only by a variable that it inherits.
  const mark = kind === "bubblewrap" ? undefined : randomUUID();
  const setup = Object.entries({ ...command.env, ...(mark && { [MARK]: mark }) })
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => `export ${name}=${shellCommand([value])}`);
  const child = startChild({
    ...command,
    env: { PATCHGATE_SETUP: setup.join("\n") },
    errorOutput: pipe?.writeEnd,
  });
  pipe?.closeWriteEnd();
  await once(child.stdout, "readable");
  const said = String(child.stdout.read() ?? "").trim();
  child.stdout.resume();
  const exit = child.exit.then(async (wrapper): Program["exit"] => {
    if (mark) await killMarked(`${MARK}=${mark}`);
    if (said === "") return { kind: "unreported", wrapper };
    if (said !== "started") return { kind: "spawn_error", message: said };
    return wrapper.kind === "exit" && kind === "bubblewrap" ? exitOfStatus(wrapper.code) : wrapper;
  });
  const stop = async (): Promise<boolean> => (await child.stop()) && Boolean(await exit);
  const outputs = [pipe?.readEnd ?? child.stderr];
  return { program: { id: child.id, outputs, input: child.stdin, exit, stop }, isUp: said !== "" };
}
