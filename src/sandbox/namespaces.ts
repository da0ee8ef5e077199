import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { findOnPath } from "../base/process/find-program.ts";
import { EnvironmentFailure } from "./failure.ts";

/**
 * How often a sandbox is tried. Bubblewrap fails if a mount goes away while it starts, as happens whenever a container
 * on the machine ends.
 */
export const START_ATTEMPTS = 4;

type Kind = "net" | "mount";

/** Linux namespaces that programs can join. Open descriptors keep them, so they have no process and end with ours. */
export interface Namespaces extends Disposable {
  /** The start of a command that runs the rest in them. */
  enter(kinds: readonly Kind[]): string[];
}

export function nsenterProgram(): string | undefined {
  return findOnPath("nsenter", `${process.env["PATH"]}:/usr/bin:/bin`);
}

/** `bubblewrap` is its command line, which must make no pid namespace. */
export async function holdNamespaces([bwrap = "", ...options]: readonly string[]): Promise<Namespaces> {
  let complaint = "";
  for (let attempt = 1; attempt <= START_ATTEMPTS; attempt++) {
    const holder = spawn(bwrap, [...options, "--", "/bin/sh", "-c", "echo $$; read _"], { env: {} });
    const errors = text(holder.stderr);
    holder.stdin.on("error", () => undefined);
    await Promise.race([once(holder.stdout, "readable"), once(holder, "error")]);
    const pid = Number.parseInt(String(holder.stdout.read()), 10);
    try {
      if (pid > 0) return hold(pid);
    } finally {
      holder.stdin.end();
    }
    complaint = (await errors).trim();
  }
  const problem = `The sandbox did not start (${complaint}).`;
  throw new EnvironmentFailure("infrastructure_failed", problem, "`patchgate doctor` checks it.");
}

function hold(pid: number): Namespaces {
  const open = (name: string): number => openSync(`/proc/${pid}/ns/${name}`, "r");
  const held = { user: open("user"), net: open("net"), mount: open("mnt") };
  const nsenter = nsenterProgram() ?? "nsenter";
  return {
    enter: (kinds) => [
      nsenter,
      ...["user" as const, ...kinds].map((kind) => `--${kind}=/proc/${process.pid}/fd/${held[kind]}`),
      "--preserve-credentials",
      "--",
    ],
    [Symbol.dispose]: () => Object.values(held).forEach((fd) => closeSync(fd)),
  };
}
