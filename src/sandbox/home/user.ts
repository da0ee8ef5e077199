import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../base/paths.ts";
import { sandboxUid } from "../bubblewrap.ts";
import type { StandIn } from "../confinement.ts";
import type { Sandbox } from "../sandbox.ts";

const PASSWORD_FILE = "/etc/passwd";

/** For bubblewrap: a password database in which the sandbox's user has this home. It is written into `folder`. */
export function userDatabase(folder: string, home: string): StandIn[] {
  if (!existsSync(PASSWORD_FILE) || /[:\n]/.test(home)) return [];
  const users = readFileSync(PASSWORD_FILE, "utf8")
    .split("\n")
    .map((line) => line.split(":"));
  const [outer, inner] = [String(process.getuid?.()), String(sandboxUid())];
  // A user from a directory service has no line in the file.
  const [name = process.env["USER"] ?? "user", , , , about = "", , shell = "/bin/sh"] =
    users.find((fields) => fields[2] === outer) ?? [];
  const self = [name, "x", inner, String(process.getgid?.()), about, home, shell];
  const others = users.filter(([, , uid]) => uid !== outer && uid !== inner);
  const source = join(folder, "passwd");
  writeFileSync(source, [self, ...others].map((fields) => fields.join(":")).join("\n"));
  return [{ path: realPath(PASSWORD_FILE), source }];
}

/** The JVM ignores HOME and TMPDIR, and goes by the password database. Only bubblewrap can show another. */
export function jvmFolders(sandbox: Sandbox["kind"], home: string, temp: string): string[] {
  if (process.platform === "win32" || sandbox === "bubblewrap") return [];
  return [
    `-Duser.home="${home}"`,
    `-Djava.io.tmpdir="${temp}"`,
    // Seatbelt does not take ::ffff:127.0.0.1 for the loopback.
    ...(sandbox === "seatbelt" ? ["-Djava.net.preferIPv4Stack=true"] : []),
  ];
}
