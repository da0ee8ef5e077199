import { PassThrough, type Readable, type Writable } from "node:stream";
import { execa } from "execa";
import { messageOf } from "../errors.ts";
import { killGroup, stopGroup } from "./group.ts";
import { identify, type ProcessId } from "./identity.ts";

export interface Command {
  argv: readonly string[];
  cwd: string;
  /** The whole environment. Nothing is inherited. */
  env: Record<string, string>;
  /** A descriptor that takes the standard error, which leaves the child's `stderr` empty. */
  errorOutput?: number;
}

export type Exit =
  | { kind: "exit"; code: number }
  | { kind: "signal"; signal: string }
  | { kind: "spawn_error"; message: string };

export interface Child {
  /** Undefined when the program did not start, or has ended already. */
  id: ProcessId | undefined;
  stdin: Writable;
  /** Read or resume both outputs, or the child blocks once a pipe is full. */
  stdout: Readable;
  stderr: Readable;
  /** Settles once the program has ended and the rest of its process group is killed. Never rejects. */
  exit: Promise<Exit>;
  /** Ends the whole process group. False when it could not be confirmed gone. */
  stop(): Promise<boolean>;
}

/** Starts a program, without a shell, as the leader of its own process group. */
export function startChild(command: Command): Child {
  try {
    return spawnLeader(command);
  } catch (error) {
    // execa throws for an argument that holds a NUL, and reports every other cause later.
    const exit = Promise.resolve<Exit>({ kind: "spawn_error", message: messageOf(error) });
    const stdin = new PassThrough().resume();
    return { id: undefined, stdin, stdout: held(null), stderr: held(null), exit, stop: async () => true };
  }
}

function spawnLeader({ argv: [program = "", ...args], cwd, env, errorOutput }: Command): Child {
  const subprocess = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    // execa's types know only the descriptors up to 9.
    stderr: (errorOutput as 3 | undefined) ?? "pipe",
    detached: process.platform !== "win32",
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const { pid } = subprocess;
  // execa's own promise also waits for the outputs, which the rest of the group may hold open.
  const exit = new Promise<Exit>((resolve) => {
    if (pid === undefined) {
      void subprocess.then(({ originalMessage = "" }) =>
        resolve({ kind: "spawn_error", message: originalMessage }),
      );
      return;
    }
    subprocess.once("exit", (code, signal) => {
      killGroup(subprocess);
      resolve(code === null ? { kind: "signal", signal: signal ?? "unknown" } : { kind: "exit", code });
    });
  });
  // A program may end without reading its input.
  subprocess.stdin.on("error", () => undefined);
  return {
    id: pid === undefined ? undefined : identify(pid),
    stdin: subprocess.stdin,
    stdout: held(subprocess.stdout),
    stderr: held(subprocess.stderr),
    exit,
    stop: () => stopGroup(subprocess),
  };
}

/** execa throws away output that nobody has begun to read by the next turn of the event loop. */
function held(output: Readable | null): Readable {
  const copy = new PassThrough();
  if (output === null) return copy.end();
  copy.once("close", () => output.destroy());
  output.once("close", () => copy.end());
  return output.pipe(copy);
}
