import type { Options } from "execa";

/** Runs a system utility to its end, without a shell, and gives what it printed. It rejects unless the exit code is 0. */
export async function outputOf(
  program: string,
  args: readonly string[],
  options: Pick<Options, "cwd" | "env" | "timeout"> = {},
): Promise<Buffer> {
  // Loaded on first use, since a server should answer its first request without it.
  const { execa } = await import("execa");
  const { stdout } = await execa(program, args, {
    ...options,
    stdin: "ignore",
    encoding: "buffer",
    maxBuffer: Infinity,
    stripFinalNewline: false,
    cleanup: false,
  });
  return Buffer.from(stdout);
}
