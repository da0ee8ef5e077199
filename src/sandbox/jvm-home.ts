import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../base/paths.ts";
import type { StandIn } from "./confinement.ts";
import type { Sandbox } from "./sandbox.ts";

const PASSWORD_FILE = "/etc/passwd";

/**
 * The JVM ignores HOME and TMPDIR, and takes its home from the password database. bubblewrap can show another
 * database. Elsewhere it takes JAVA_TOOL_OPTIONS, which every JVM announces on its standard error.
 */
export function homeForJvm(
  sandbox: Sandbox["kind"],
  { home, temp, own }: { home: string; temp: string; own: string },
  passed: Record<string, string>,
): { variables: Record<string, string>; standIns: StandIn[] } {
  if (process.platform === "win32") return { variables: {}, standIns: [] };
  if (sandbox === "bubblewrap" && existsSync(PASSWORD_FILE) && !/[:\n]/.test(home)) {
    const source = join(own, "passwd");
    writeFileSync(source, withHome(readFileSync(PASSWORD_FILE, "utf8"), home, passed["USER"]));
    return { variables: {}, standIns: [{ path: realPath(PASSWORD_FILE), source }] };
  }
  const options = [
    `-Duser.home="${home}"`,
    `-Djava.io.tmpdir="${temp}"`,
    // Seatbelt does not take ::ffff:127.0.0.1 for the loopback.
    ...(sandbox === "seatbelt" ? ["-Djava.net.preferIPv4Stack=true"] : []),
    // Of two values for a property the later holds.
    passed["JAVA_TOOL_OPTIONS"] ?? "",
  ];
  return { variables: { JAVA_TOOL_OPTIONS: options.join(" ").trim() }, standIns: [] };
}

/** A user from a directory service has no line in the file, and gets one. */
function withHome(database: string, home: string, name = "user"): string {
  const uid = String(process.getuid?.());
  const users = database.split("\n").map((line) => line.split(":"));
  const self = users.find((fields) => fields[2] === uid);
  if (self === undefined) users.unshift([name, "x", uid, String(process.getgid?.()), "", home, "/bin/sh"]);
  else self[5] = home;
  return users.map((fields) => fields.join(":")).join("\n");
}
