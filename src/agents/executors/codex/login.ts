import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import type { HomePaths } from "../assignment.ts";
import { notLoggedIn } from "../failure.ts";
import type { Session } from "../session.ts";
import { APP_SERVER, AppServer } from "./server.ts";

const accountSchema = z.object({ account: z.unknown(), requiresOpenaiAuth: z.boolean() });

/** Otherwise a login is saved in the user's `auth.json`. */
const LOGIN_IN_MEMORY = ["-c", "cli_auth_credentials_store=ephemeral"];
const inMemorySchema = z.object({ config: z.object({ cli_auth_credentials_store: z.literal("ephemeral") }) });

/**
 * An app server that has an account. Unlike `codex exec`, it ignores CODEX_API_KEY, so the key is handed over as a
 * login. That happens only where the user has none, so a subscriber is never billed by the token.
 */
export async function startLoggedIn(session: Session): Promise<AppServer> {
  const server = await startServer(session, APP_SERVER);
  const { account, requiresOpenaiAuth } = await server.request("account/read", {}, accountSchema);
  if (account || !requiresOpenaiAuth) return server;

  const apiKey = session.env["CODEX_API_KEY"];
  if (!apiKey) throw notLoggedIn(session.executor, "Codex has no account.");
  const withKey = await startServer(session, [...APP_SERVER, ...LOGIN_IN_MEMORY]);
  await withKey.request("config/read", {}, inMemorySchema);
  await withKey.request("account/login/start", { type: "apiKey", apiKey }, z.unknown());
  return withKey;
}

async function startServer(session: Session, args: string[]): Promise<AppServer> {
  const server = new AppServer(session.executor, session.start(args, {}, homePaths(session)));
  await server.initialize();
  return server;
}

/** Codex renews its login and keeps its threads in its folder. What it would run or obey later is only readable. */
function homePaths({ env }: Session): HomePaths {
  const folder = env["CODEX_HOME"] ?? join(homedir(), ".codex");
  const configuration = ["config.toml", "AGENTS.md", "hooks.json", "rules", "plugins", "packages", "bin"];
  return { writable: [folder], readable: configuration.map((name) => join(folder, name)) };
}
