import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { EnvironmentFailure } from "../failure.ts";
import type { Namespaces } from "../namespaces.ts";

/** The loopback that confined programs see. */
export interface Loopback {
  /** Sockets that this process serves and those programs reach. Port 0 is any free one. */
  listen(ports: readonly number[]): Promise<Server[]>;
  /** Leads these ports to the same ones of the owner's loopback, until its result is called. */
  forward(ports: readonly number[]): Promise<() => void>;
}

/** Seatbelt's programs share the machine's. */
export const SHARED_LOOPBACK: Loopback = {
  listen: (ports) =>
    Promise.all(
      ports.map(async (port) => {
        const server = createServer({ allowHalfOpen: true }).listen(port, "127.0.0.1");
        await once(server, "listening");
        return server;
      }),
    ),
  forward: async () => () => undefined,
};

/** A socket stays in the network namespace in which it was made, whichever process it is handed to. */
const HAND_OVER = `
(async () => {
  for (const port of process.argv.slice(1)) {
    const server = require("node:net").createServer().listen(Number(port), "127.0.0.1");
    await require("node:events").once(server, "listening");
    process.send(port, server);
  }
})().catch((error) => (console.error(error.message), process.exit(1)));
process.on("disconnect", process.exit);`;

export function loopbackIn(namespaces: Namespaces): Loopback {
  /** Several programs may need one port at a time. */
  const forwarded = new Map<number, { users: number; stop: Promise<() => void> }>();

  async function listen(ports: readonly number[]): Promise<Server[]> {
    const [program = "", ...args] = namespaces.enter(["net"]);
    const helper = spawn(program, [...args, process.execPath, "-e", HAND_OVER, ...ports.map(String)], {
      env: {},
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let complaint = "";
    helper.stderr?.on("data", (text: Buffer) => (complaint += text.toString()));
    const servers: Server[] = [];
    return new Promise((resolve, reject) => {
      helper.on("message", (_, server) => {
        if (servers.push(Object.assign(server as Server, { allowHalfOpen: true })) === ports.length)
          helper.disconnect();
      });
      // While the helper lives it would take connections too.
      helper.on("error", reject).on("exit", () => {
        if (servers.length === ports.length) return resolve(servers);
        for (const server of servers) server.close();
        const problem = `No port could be opened in the sandbox (${complaint.trim()}).`;
        reject(new EnvironmentFailure("infrastructure_failed", problem, "Stop the command that uses it."));
      });
    });
  }

  async function forward(ports: readonly number[]): Promise<() => void> {
    const uses = ports.map((port) => {
      const use = forwarded.get(port) ?? { users: 0, stop: listen([port]).then((made) => relay(made, port)) };
      forwarded.set(port, use);
      use.users += 1;
      return { port, use };
    });
    const release = (): void => {
      for (const { port, use } of uses) {
        if (--use.users > 0) continue;
        forwarded.delete(port);
        use.stop.then((stop) => stop()).catch(() => undefined);
      }
    };
    await Promise.all(uses.map(({ use }) => use.stop)).catch((error: unknown) => {
      release();
      throw error;
    });
    return release;
  }
  return { listen, forward };
}

function relay([listener]: Server[], port: number): () => void {
  const open = new Set<Socket>();
  listener?.on("connection", (inner) => {
    const outer = connect({ host: "localhost", port, allowHalfOpen: true, autoSelectFamily: true });
    for (const [from, to] of [
      [inner, outer],
      [outer, inner],
    ] as const) {
      open.add(from.setNoDelay());
      from.on("error", () => to.destroy()).on("close", () => open.delete(from));
      from.pipe(to);
    }
  });
  return () => {
    listener?.close();
    for (const socket of open) socket.destroy();
  };
}
