// Runs the tests with an empty environment, in a network namespace that has nothing but loopback.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", "test/agent-programs/vitest.config.ts"];
const { status, error } = spawnSync(
  "bwrap",
  [
    "--dev-bind",
    "/",
    "/",
    "--unshare-net",
    "--die-with-parent",
    process.execPath,
    ...vitest,
    ...process.argv.slice(2),
  ],
  {
    cwd: root,
    stdio: "inherit",
    env: { PATH: "/usr/bin:/bin", NO_COLOR: "1", RECORD_TRANSCRIPTS: process.env.RECORD_TRANSCRIPTS },
  },
);
if (error) console.error(`The agent tests need Linux and bubblewrap: ${error.message}`);
process.exit(status ?? 1);
