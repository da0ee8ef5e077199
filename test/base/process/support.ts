import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { onTestFinished, test } from "vitest";
import { HAS_SANDBOX } from "../../support/sandbox.ts";

/** Skipped where bubblewrap does not work, except in CI, where such a test runs and fails. */
export const sandboxTest = test.skipIf(process.platform !== "linux" || !HAS_SANDBOX);

/** A server on loopback, or on the Unix socket `path`, that counts its connections. */
export async function listen(path?: string) {
  let connections = 0;
  const server = createServer((socket) => {
    connections += 1;
    socket.on("error", () => undefined).end();
  });
  await new Promise<void>((resolve) =>
    server.listen(path ? { path } : { host: "127.0.0.1", port: 0 }, resolve),
  );
  onTestFinished(() => void server.close());
  const address = path ? { path } : { host: "127.0.0.1", port: (server.address() as any).port };
  const script = `require("net").connect(${JSON.stringify(address)}).resume()`;
  return { connect: [process.execPath, "-e", script], connections: () => connections };
}

/** How many processes have `marker` in their command line. Their pids differ inside a sandbox. */
export function processesWith(marker: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  }).length;
}
