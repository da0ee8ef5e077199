import { dirname } from "node:path";
import { clip } from "../../base/text.ts";
import type { Command } from "../../base/process/child.ts";
import { findOnPath } from "../../base/process/find-program.ts";
import { EnvironmentFailure } from "../failure.ts";
import type { ContainerSettings } from "../settings.ts";

/** Which client to start, and which machine it talks to. */
export type EngineSettings = Pick<ContainerSettings, "engine" | "context">;

export interface ContainerEngine {
  name: "docker" | "podman";
  /** The client, with the option that chooses the machine. */
  argv: [string, ...string[]];
  /** How a person calls it, and how messages name it. */
  label: string;
}

const CONTEXT_OPTION = { docker: "--context", podman: "--connection" };
const CALL_TIMEOUT_MS = 120_000;

export function findEngine({ engine, context }: EngineSettings): ContainerEngine {
  const names = engine ? [engine] : (["docker", "podman"] as const);
  for (const name of names) {
    const program = findOnPath(process.platform === "win32" ? `${name}.exe` : name);
    if (program === undefined) continue;
    const options = context === undefined ? [] : [`${CONTEXT_OPTION[name]}=${context}`];
    return { name, argv: [program, ...options], label: [name, ...options].join(" ") };
  }
  throw new EnvironmentFailure(
    "container_unavailable",
    `\`container\` is set, but ${names.join(" or ")} was not found.`,
    "Install it, or put it on the PATH that Patchgate starts with.",
  );
}

interface Answer {
  /** Some clients exit with 0 whatever a container's program did, so this speaks for the client alone. */
  ok: boolean;
  output: string;
  /** In one line. */
  complaint: string;
}

/** Runs the client to its end. It gets our variables, since they may choose the engine and hold its login. */
export async function askEngine(
  engine: ContainerEngine,
  args: readonly string[],
  { timeout = CALL_TIMEOUT_MS, signal }: { timeout?: number; signal?: AbortSignal } = {},
): Promise<Answer> {
  const { startChild } = await import("../../base/process/child.ts");
  const child = startChild(clientCommand(engine, args));
  child.stdin.end();
  const texts = [child.stdout, child.stderr].map(async (stream) => (await stream.toArray()) as Buffer[]);
  let isLate = false;
  const stop = (): void => void child.stop();
  const timer = setTimeout(() => ((isLate = true), stop()), timeout);
  signal?.addEventListener("abort", stop);
  const exit = await child.exit;
  signal?.removeEventListener("abort", stop);
  // A shared ssh connection can outlive the client, and keep its outputs open.
  const drained = setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.push(null)), 1000);
  const [output = "", errors = ""] = (await Promise.all(texts)).map((parts) =>
    Buffer.concat(parts).toString(),
  );
  for (const each of [timer, drained]) clearTimeout(each);
  const cause = exit.kind === "spawn_error" ? exit.message : errors;
  return {
    ok: exit.kind === "exit" && exit.code === 0 && !isLate,
    output: output.trim(),
    complaint: isLate ? `no answer in ${timeout / 1000} s` : inOneLine(cause),
  };
}

export function clientCommand({ argv }: ContainerEngine, args: readonly string[]): Command {
  return { argv: [...argv, ...args], cwd: dirname(argv[0]), env: process.env as Command["env"] };
}

export function inOneLine(text: string): string {
  return (
    clip(
      text
        .trim()
        .split(/\s*\n\s*/)
        .slice(-3)
        .join("; "),
      500,
    ) || "it gave no reason"
  );
}

export function unreachable({ label }: ContainerEngine, complaint: string): EnvironmentFailure {
  return new EnvironmentFailure(
    "container_unavailable",
    `The container engine cannot be used (${complaint}).`,
    `Start it or fix the connection, until \`${label} info\` works.`,
  );
}
