import type { Service } from "../../../base/schemas/profile.ts";
import { shellCommand } from "../../../base/shell.ts";
import type { Machine } from "../machine.ts";
import { WINDOWS } from "../project.ts";
import { mapValues, type JobService } from "./job.ts";

/** The installed server that can stand in for a CI job's container, or why there is none. */
export function serviceFor({ image, port, env }: JobService, machine: Machine): Service | string {
  const name = image.replace(/[:@][^/]*$/, "").replace(/.*\//, "");
  const missing = `it needs the service ${name}, which is not installed`;
  if (/^(?:redis|valkey)$/.test(name)) {
    const server = machine.locate("redis-server") ?? machine.locate("valkey-server");
    if (server === undefined) return missing;
    const at = usable(port) ?? 6379;
    return { name, argv: [server, "--port", String(at), "--bind", "127.0.0.1", "--save", ""], port: at };
  }
  if (!/^postgres(?:ql)?$/.test(name) || WINDOWS)
    return `it needs the service ${name}, which only a profile of your own can start`;
  const [initdb, postgres] = [machine.locate("initdb"), machine.locate("postgres")];
  if (initdb === undefined || postgres === undefined) return missing;
  const at = usable(port) ?? 5432;
  const user = env["POSTGRES_USER"] || "postgres";
  const database = env["POSTGRES_DB"] || user;
  // The database is made before the server listens, so it is there once the port answers. Any password is accepted.
  const create = shellCommand(["echo", `CREATE DATABASE "${database.replaceAll('"', '""')}"`]);
  const script = [
    'export PGDATA="$(mktemp -d)"',
    shellCommand([initdb, "--auth=trust", "--encoding=UTF8", "--no-sync", `--username=${user}`]),
    ...(database === "postgres" ? [] : [`${create} | ${shellCommand([postgres, "--single", "postgres"])}`]),
    `exec ${shellCommand([postgres, "-F", "-h", "127.0.0.1", "-p", String(at), "-k"])} "$PGDATA"`,
  ];
  return { name: "postgres", argv: ["sh", "-c", script.join(" && ")], port: at };
}

function usable(port: number | undefined): number | undefined {
  return port !== undefined && port >= 1024 && port <= 65_535 ? port : undefined;
}

/** In CI each service may be a host of its own. Here all are on the loopback. */
export function onLoopback(
  env: Record<string, string>,
  services: readonly JobService[],
): Record<string, string> {
  const hosts = new Set(services.map(({ host }) => host));
  const local = (host: string): string => (hosts.has(host) ? "127.0.0.1" : host);
  const inUrls = mapValues(env, (value) => value.replace(/(?<=@|:\/\/|\bhost=)[\w.-]+(?![^/\s]*@)/g, local));
  return Object.fromEntries(
    Object.entries(inUrls).map(([name, value]) => [
      name,
      /HOST|SERVER|ADDR/i.test(name) ? value.replace(/^[\w.-]+/, local) : value,
    ]),
  );
}
