import { createHmac, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createFileOnce } from "./whole-files.ts";

/**
 * A digest of values that may be secret. It is keyed with a file that only the owner can read, so that a copy of the
 * database does not let anyone try out guesses at a password.
 */
export function digester(stateDir: string): (value: unknown) => string {
  const file = join(stateDir, "inputs.key");
  if (!existsSync(file)) createFileOnce(file, randomBytes(32));
  const key = readFileSync(file);
  return (value) => createHmac("sha256", key).update(JSON.stringify(value)).digest("hex").slice(0, 16);
}
