import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo, type ListenOptions, type Server } from "node:net";
import { join } from "node:path";
import { databaseFile } from "../../../../base/db/database.ts";
import type { NewProposal } from "../../../../changes/proposals/summary.ts";
import type { Stage } from "../../../demo/stage.ts";
import { passed, type Check } from "../check.ts";
import { expectThat, expectVerdict, submit, validate } from "./calls.ts";

/** Something that a confined program must not be able to do. Every target is the self-test's own. */
interface Wall {
  name: string;
  /** Completes "A step can". */
  deed: string;
  attempt: [verb: "read" | "write" | "connect" | "signal", target: unknown];
}

/** Prints whether each attempt worked. A hidden file may read as empty. In a pid namespace, the same number may be another process. */
const PROBE = `
const fs = require("fs");
const verbs = {
  read(path) {
    if (fs.readFileSync(path).length === 0) throw 0;
  },
  write: (path) => fs.writeFileSync(path, ""),
  connect: (address) => new Promise((resolve, reject) => {
    const socket = require("net").connect(address, () => resolve(socket.destroy())).on("error", reject);
  }),
  signal(pid) {
    if (process.platform === "linux" && !fs.readFileSync("/proc/" + pid + "/cmdline").includes("--self-test")) throw 0;
    process.kill(pid, 0);
  },
};
Promise.allSettled(attempts.map(async ([verb, target]) => verbs[verb](target)))
  .then((ends) => console.log("worked: " + JSON.stringify(ends.map((end) => end.status === "fulfilled"))));`;

const RUN_PROBE = [process.execPath, "probe.cjs"];
const DECOY_LOGIN = "netrc";

/** Makes a file of the self-test count as one of the user's credentials. */
export function decoyVariables(folder: string): Record<string, string> {
  return { NETRC: join(folder, DECOY_LOGIN) };
}

export async function checkWalls(stage: Stage): Promise<Check[]> {
  const { folder, root, stateDir } = stage;
  const decoy = (...names: string[]): string => {
    writeFileSync(join(...names), "decoy\n");
    return join(...names);
  };
  const path = process.platform === "win32" ? join(String.raw`\\.\pipe`, folder) : join(folder, "socket");
  using _socket = await listen({ path });
  using loopback = await listen({ host: "127.0.0.1", port: 0 });
  const { port } = loopback.address() as AddressInfo;
  const walls: Wall[] = [
    {
      name: "reading the checkout",
      deed: "read the checkout's .env",
      attempt: ["read", decoy(root, ".env")],
    },
    {
      name: "writing the checkout",
      deed: "write to the checkout",
      attempt: ["write", join(root, "escaped")],
    },
    { name: "home", deed: "write to your home", attempt: ["write", join(folder, "escaped")] },
    { name: "closed home", deed: "read your home", attempt: ["read", decoy(folder, "notes.txt")] },
    { name: "state", deed: "read Patchgate's database", attempt: ["read", databaseFile(stateDir)] },
    { name: "credentials", deed: "read a credential file", attempt: ["read", decoy(folder, DECOY_LOGIN)] },
    { name: "sockets", deed: "connect to a socket of yours", attempt: ["connect", { path }] },
    {
      name: "loopback",
      deed: "connect to a server on this machine",
      attempt: ["connect", { host: "127.0.0.1", port }],
    },
    { name: "processes", deed: "signal another process", attempt: ["signal", process.pid] },
  ];
  const report = await validate(stage, await proposeProbe(stage, walls), { argv: RUN_PROBE });
  expectVerdict(report, "PASS");
  const breached = breaches(walls, report.steps[0]?.output_tail ?? "");
  return walls.map((wall) => judge(wall, breached.includes(wall), report.sandboxed));
}

function proposeProbe(stage: Stage, walls: readonly Wall[]): Promise<NewProposal> {
  const content = `const attempts = ${JSON.stringify(walls.map(({ attempt }) => attempt))};${PROBE}\n`;
  return submit(stage, { edits: [{ path: "probe.cjs", content }] });
}

/** A write is judged from outside, since a sandbox may take it into a folder that it throws away. */
function breaches(walls: readonly Wall[], output: string): Wall[] {
  const worked = JSON.parse(/^worked: (.*)$/m.exec(output)?.[1] ?? "[]") as boolean[];
  expectThat(worked.length === walls.length, `The probe did not report. It printed: ${output.slice(-500)}`);
  return walls.filter(({ attempt: [verb, target] }, index) =>
    verb === "write" ? existsSync(String(target)) : worked[index],
  );
}

function judge({ name: wall, deed }: Wall, isBreached: boolean, sandboxed: boolean): Check {
  const name = `wall ${wall}`;
  if (!isBreached) return passed(name, `A step cannot ${deed}.`);
  const message = `A step can ${deed}.`;
  if (!sandboxed)
    return {
      name,
      status: "warn",
      message,
      fix: "There is no OS sandbox in use. A `container`, which this test does not try, confines steps on any system.",
    };
  return {
    name,
    status: "fail",
    message,
    fix: "The sandbox should stop this. Do not rely on it here, and report this output as a bug.",
  };
}

async function listen(options: ListenOptions): Promise<Server & Disposable> {
  const server = createServer((visitor) => visitor.destroy()).listen(options);
  await once(server, "listening");
  return Object.assign(server, { [Symbol.dispose]: () => void server.close() });
}
