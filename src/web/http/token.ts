import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { createFileOnce } from "../../base/whole-files.ts";
import { newSecret } from "./secrets.ts";

const VARIABLE = "PATCHGATE_HTTP_TOKEN";

/** RFC 6750's alphabet, which also passes unescaped through a URL's path. */
const WELL_FORMED = /^[\w.~+/=-]{16,}$/;

/** The token, and where the owner finds it. A generated one lasts until its file is deleted. */
export function loadToken(stateDir: string): { token: string; source: string } {
  const given = process.env[VARIABLE];
  // No hook, runner or agent that this server starts may inherit it.
  delete process.env[VARIABLE];
  const source = given === undefined ? ensureTokenFile(stateDir) : VARIABLE;
  const token = (given ?? readFileSync(source, "utf8")).trim();
  if (WELL_FORMED.test(token)) return { token, source };
  throw new PatchgateError(
    "INVALID_CONFIGURATION",
    `The token in ${source} must have at least 16 characters, all of them letters, digits or -._~+/=.`,
    `${given === undefined ? "Delete the file" : "Unset the variable"} to have one generated.`,
  );
}

function ensureTokenFile(stateDir: string): string {
  const file = join(stateDir, "http-token");
  if (!existsSync(file)) {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    createFileOnce(file, `${newSecret()}\n`);
  }
  chmodSync(file, 0o600);
  return file;
}
