// Runs the MCP conformance scenarios that apply to Patchgate against the built server.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

// The other scenarios need the suite's own sample tools, or a capability that Patchgate does not declare.
// Some of them would pass on the mere refusal of an unknown tool, which shows nothing.
const COMMON = [
  "tools-list",
  "prompts-list",
  "resources-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];
const SCENARIOS = {
  "2025-11-25": [...COMMON, "server-initialize", "server-session-lifecycle", "ping"],
  "2026-07-28": [
    ...COMMON,
    "server-stateless",
    "http-header-validation",
    "caching",
    "sep-2164-resource-not-found",
  ],
};

/** These call the sample tool `test_missing_capability`. */
const NOT_APPLICABLE = [
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
];

const root = resolve(import.meta.dirname, "../..");
const suite = join(import.meta.dirname, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const preload = new URL("node20.mjs", import.meta.url).href;
const home = mkdtempSync(join(tmpdir(), "patchgate-conformance-"));

execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: root, stdio: "inherit" });
// The suite sends no headers of ours.
const server = spawn(
  process.execPath,
  [join(root, "dist/patchgate.js"), "serve", "--http", "0", "--no-token"],
  {
    env: {
      PATH: process.env.PATH,
      HOME: home,
      PATCHGATE_STATE_DIR: join(home, "state"),
    },
    stdio: ["ignore", "inherit", "pipe"],
  },
);

try {
  const url = await announcedUrl();
  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      const checks = runScenario(url, revision, scenario).filter(({ id }) => !NOT_APPLICABLE.includes(id));
      const passed = checks.filter(({ status }) => status === "SUCCESS");
      const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
      console.log(`${revision} ${scenario}: ${passed.length} passed, ${faults.length} failed`);
      for (const { id, errorMessage } of faults) console.log(`  ${id}: ${errorMessage}`);
      if (faults.length > 0 || passed.length === 0) process.exitCode = 1;
    }
  }
} finally {
  server.kill();
  rmSync(home, { recursive: true, force: true });
}

async function announcedUrl() {
  for await (const line of createInterface({ input: server.stderr })) {
    const url = /serving MCP at (\S+)/.exec(line)?.[1];
    if (url) return url;
    console.error(line);
  }
  throw new Error("The server did not start.");
}

function runScenario(url, revision, scenario) {
  const results = join(home, `${revision}-${scenario}`);
  const args = ["server", "--url", url, "--spec-version", revision, "--scenario", scenario, "-o", results];
  const { stdout, stderr } = spawnSync(process.execPath, ["--import", preload, suite, ...args], {
    encoding: "utf8",
  });
  try {
    return JSON.parse(readFileSync(join(results, readdirSync(results)[0], "checks.json"), "utf8"));
  } catch (cause) {
    throw new Error(`${scenario} left no results.\n${stdout}${stderr}`, { cause });
  }
}
