import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { debug } from "../base/debug.ts";
import { startChild, type Child, type Command } from "../base/process/child.ts";
import { killMarked } from "../base/process/marked.ts";
import type { Confinement } from "./confinement.ts";
import type { Program } from "./environment.ts";
import { START_ATTEMPTS } from "./namespaces.ts";
import { pipeMaker, type Pipe } from "./pipes.ts";
import type { Sandbox } from "./sandbox.ts";
import { exitOfStatus } from "./shell-status.ts";
import { startOnWindows } from "./windows.ts";

/**
 * Runs inside the sandbox. It reads its job from the first line of its input, says on its standard output whether the
 * program can start, and becomes that program. A step's launcher also tells `exit 137` from SIGKILL, which a verdict
 * needs, but it takes 40 ms to start. The program's variables, LD_PRELOAD among them, are part of the job, so they do
 * not reach the sandbox itself.
 */
const LAUNCHER = `newline='
'
IFS= read -r job || exit
eval "$job"
case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac ||
  { case $1 in */*) [ -e "$1" ] ;; *) false ;; esac && echo EACCES || echo ENOENT; exit; }
echo started
exec "$@" >&2`;

const MARK = "PATCHGATE_COMMAND";
const PIPES_AT_A_TIME = 32;

export interface CommandStarter extends AsyncDisposable {
  start(command: Command, sandbox: Sandbox, confinement: Confinement, hasInput?: boolean): Promise<Program>;
}

/** A sandbox in which only the launcher runs, waiting for its job. */
interface Launcher {
  child: Child;
  output: Readable;
  /** Its first line, which is empty if it ended without one. */
  said: Promise<string>;
}

/**
 * Starts the programs of a live instance. `scratch` is a private folder. A held view is the same whenever it is entered,
 * so there the next program's sandbox is started ahead of time.
 */
export function commandStarter(scratch: string): CommandStarter {
  const makePipe = pipeMaker(scratch, PIPES_AT_A_TIME);
  const spares = new Map<string, Promise<Launcher>>();
  let isClosed = false;
  return {
    async start(command, sandbox, confinement, hasInput = false) {
      if (process.platform === "win32") return startOnWindows(command, hasInput);
      const confined = sandbox.confine({ ...command, argv: ["/bin/sh", "-c", LAUNCHER] }, confinement);
      const key = JSON.stringify(confined.argv);
      const open = async (): Promise<Launcher> => openLauncher(confined, await makePipe());
      // Only a sandbox in which nothing has run is tried again.
      for (let attempt = 1; ; attempt++) {
        const spare = spares.get(key);
        spares.delete(key);
        const launcher = await (spare?.catch(open) ?? open());
        const program = await launch(launcher, { ...confined, argv: command.argv }, sandbox.kind);
        if (!hasInput) program.input?.end();
        if ((await launcher.said) === "" && attempt < START_ATTEMPTS) {
          launcher.output.destroy();
          continue;
        }
        if (confinement.view && !isClosed && !spares.has(key)) {
          const next = open();
          next.catch((error: unknown) => debug("No sandbox was started ahead", error));
          spares.set(key, next);
        }
        return program;
      }
    },
    async [Symbol.asyncDispose]() {
      isClosed = true;
      await Promise.allSettled(
        [...spares.values()].map(async (spare) => {
          const { child, output } = await spare;
          output.destroy();
          child.stdin.end();
          await child.exit;
        }),
      );
    },
  };
}

function openLauncher(confined: Command, pipe: Pipe | undefined): Launcher {
  const child = startChild({ ...confined, env: {}, errorOutput: pipe?.writeEnd });
  pipe?.closeWriteEnd();
  const said = once(child.stdout, "readable").then(() => {
    const line = String(child.stdout.read() ?? "").trim();
    child.stdout.resume();
    return line;
  });
  return { child, output: pipe?.readEnd ?? child.stderr, said };
}

async function launch(launcher: Launcher, { argv, env }: Command, kind: Sandbox["kind"]): Promise<Program> {
  const { child, output } = launcher;
  // Without a pid namespace, a process that leaves its group is known only by a variable that it inherits.
  const mark = kind === "bubblewrap" ? undefined : randomUUID();
  const variables = Object.entries({ ...env, ...(mark && { [MARK]: mark }) })
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => `${name}=${value}`);
  child.stdin.write(`set -- ${inOneLine(argv)}; export ${inOneLine(variables)}\n`);
  const said = await launcher.said;
  const exit = child.exit.then(async (wrapper): Program["exit"] => {
    if (mark) await killMarked(`${MARK}=${mark}`);
    if (said === "") return { kind: "unreported", wrapper };
    if (said !== "started") return { kind: "spawn_error", message: said };
    return wrapper.kind === "exit" && kind === "bubblewrap" ? exitOfStatus(wrapper.code) : wrapper;
  });
  const stop = async (): Promise<boolean> => (await child.stop()) && Boolean(await exit);
  return { id: child.id, outputs: [output], input: child.stdin, exit, stop };
}

/** Words that the launcher's shell reads back as they are. */
function inOneLine(words: readonly string[]): string {
  const quoted = words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  return quoted.join(" ").replaceAll("\n", `'"$newline"'`);
}
