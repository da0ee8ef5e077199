import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { setFlagsFromString } from "node:v8";
import { InvalidArgumentError, Option, type Command } from "commander";
import { PatchgateError } from "../../base/errors.ts";
import { expandPath } from "../../base/paths.ts";
import type { HttpOptions } from "../../web/http/serve.ts";
import { TOOL_SETS, type ToolSet } from "../../mcp/tool-sets.ts";
import { type Engine, openEngine, withBridgeImport } from "../../operations/engine.ts";
import { serving, requireRepository } from "../../operations/repositories.ts";
import { printNotice } from "../context.ts";
import { parsePublicUrl } from "../public-url.ts";
import { note } from "../terminal.ts";

interface ServeOptions extends Omit<HttpOptions, "port"> {
  config?: string;
  allowWrite?: boolean;
  tools: ToolSet;
  http?: number;
}

const DEFAULT_PORT = "7433";
const HTTP_ONLY = {
  publicUrl: "--public-url",
  bind: "--bind",
  allowHost: "--allow-host",
  token: "--no-token",
};

export function addServe(program: Command): void {
  program
    .command("serve [repos...]")
    .description("run the MCP server")
    .addHelpText("after", "\nEach repository's folder name is its workspace id.")
    .option("--allow-write", "permit APPLY, COMMIT and REVERT in the repositories named here")
    .option("--config <file>", "the configuration file")
    .addOption(
      new Option("--tools <set>", "the tools to offer").choices(Object.keys(TOOL_SETS)).default("all"),
    )
    .optionsGroup("HTTP:")
    .addOption(
      new Option("--http [port]", "serve Streamable HTTP instead of stdio; 0 picks a free port")
        .preset(DEFAULT_PORT)
        .argParser(parsePort),
    )
    .addOption(
      new Option("--public-url <url>", "serve OAuth and the review page at this HTTPS address of a tunnel")
        .argParser(parsePublicUrl)
        .conflicts("token"),
    )
    .option(
      "--client-host <name>",
      "also fetch OAuth clients' documents from this host, beside chatgpt.com and claude.ai; repeatable",
      addClientHost,
    )
    .option(
      "--allow-host <name>",
      "also accept this Host and Origin, such as a tunnel's; repeatable",
      addHost,
    )
    .option("--bind <address>", "listen on this IP address instead of 127.0.0.1", parseAddress)
    .addOption(
      new Option("--no-token", "let every program and user on this machine in").conflicts([
        "bind",
        "allowHost",
      ]),
    )
    .action(async (repos: string[], options: ServeOptions, command: Command) => {
      for (const [key, flag] of Object.entries(HTTP_ONLY)) {
        if (options.http === undefined && command.getOptionValueSource(key) === "cli")
          command.error(`error: ${flag} needs --http`);
      }
      if (options.clientHost && !options.publicUrl) command.error("error: --client-host needs --public-url");
      await serve(repos, options);
      // A server lives long, and V8 would size both generations of its heap for the machine.
      // A small process also starts git sooner.
      // This comes last, because a changed flag voids the compiled code that Node ships for its own modules.
      setFlagsFromString("--heap-growing-percent=20 --semi-space-growth-factor=1");
    });
}

async function serve(repos: string[], options: ServeOptions): Promise<void> {
  const [engine, { TOOLS }] = await Promise.all([serverEngine(repos, options), import("../../mcp/tools.ts")]);
  const service = { ...withBridgeImport(engine, printNotice), tools: TOOLS.filter(TOOL_SETS[options.tools]) };
  if (options.http === undefined) {
    if (process.stdin.isTTY)
      note(
        "patchgate: waiting for MCP on standard input. A client starts this command itself: see `patchgate init`.",
      );
    return (await import("../../mcp/stdio.ts")).serveOverStdio(service);
  }
  const { serveOverHttp } = await import("../../web/http/serve.ts");
  const { url, tokenSource } = await serveOverHttp(service, { ...options, port: options.http });
  note(`patchgate: serving MCP at ${url}`);
  if (options.publicUrl) {
    note(`Point the tunnel at ${new URL(url).origin}, and give the app `, [
      "bold",
      `${options.publicUrl}/mcp`,
    ]);
    note("It signs in with OAuth. When a page asks for a code, run `patchgate pair`.");
  } else if (tokenSource === undefined)
    note(["yellow", "No token is asked for. Never put a tunnel in front of this port."]);
  else note(`The bearer token is in ${tokenSource}.`);
  if (options.bind) note(["yellow", "HTTP is not encrypted: whoever sees the traffic sees the token."]);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a number up to 65535. Name repositories before --http.");
}

function parseAddress(text: string): string {
  if (isIP(text)) return text;
  throw new InvalidArgumentError("It must be an IP address, such as 192.168.1.20.");
}

function addHost(text: string, earlier: string[] = []): string[] {
  return [...earlier, parseHost(text).hostname];
}

function addClientHost(text: string, earlier: string[] = []): string[] {
  return [...earlier, parseHost(text).host];
}

/** A tunnel prints its address as a URL, so one is accepted too. */
function parseHost(text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (url?.hostname && !url.hostname.includes("*")) return url;
  throw new InvalidArgumentError("It must be one exact host name, such as my-tunnel.example.com.");
}

async function serverEngine(repos: string[], options: ServeOptions): Promise<Engine> {
  const allowWrite = options.allowWrite ?? false;
  if (allowWrite && repos.length === 0) {
    const hint =
      'Name one, as in `patchgate serve . --allow-write`, or set "allow_write" in the configuration.';
    throw new PatchgateError("INVALID_ARGUMENT", "--allow-write needs a repository.", hint);
  }
  const opened = openEngine({ config: options.config, onNotice: printNotice });
  const named = await Promise.all(repos.map((repo) => requireRepository(expandPath(repo, process.cwd()))));
  const engine = serving(
    opened,
    named.map(({ root }) => root),
    allowWrite,
  );
  for (const { id, root } of engine.config().config.workspaces) {
    if (!existsSync(root)) printNotice(`${root}, the root of the workspace ${id}, does not exist.`);
  }
  return engine;
}
