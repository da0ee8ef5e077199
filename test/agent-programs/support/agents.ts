import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeFiles } from "../../support/repo.ts";

if (
  Object.values(networkInterfaces())
    .flat()
    .some((address) => !address?.internal)
) {
  throw new Error(
    "Agents run only in a loopback-only network namespace: use `npm test` in test/agent-programs.",
  );
}

export const DUMMY_KEY = "dummy-key-for-tests";

const installed = (path) => fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));

/** Each sets a pinned agent up in `home`, as a user of the model at `url` would, and gives its configuration. */
export const AGENTS = {
  codex(home, url, extra = "") {
    writeFiles(home, {
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
${extra}`,
    });
    return {
      argv: [process.execPath, installed("@openai/codex/bin/codex.js")],
      env: { SCRIPTED_KEY: DUMMY_KEY },
    };
  },

  claude(home, url) {
    writeFiles(home, { ".claude/settings.json": "{}\n" });
    return {
      argv: [installed("@anthropic-ai/claude-code-linux-x64/claude")],
      env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: DUMMY_KEY, CLAUDE_CODE_MAX_RETRIES: "0" },
    };
  },

  opencode(home, url) {
    const scripted = {
      npm: "@ai-sdk/openai-compatible",
      models: { m: {}, other: {} },
      options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
    };
    writeFiles(join(home, ".config/opencode"), {
      "opencode.json": JSON.stringify({
        $schema: "https://opencode.ai/config.json",
        model: "scripted/m",
        enabled_providers: ["scripted"],
        provider: { scripted },
        permission: { bash: "allow", edit: "ask" },
      }),
    });
    return {
      argv: [installed("opencode-linux-x64/bin/opencode")],
      env: {
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
        npm_config_offline: "true",
      },
      rpc_timeout_seconds: 120,
    };
  },

  gemini(home, url) {
    writeFiles(home, {
      ".gemini/settings.json": JSON.stringify({
        model: { name: "gemini-2.5-pro" },
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
    });
    return {
      argv: [process.execPath, installed("@google/gemini-cli/bundle/gemini.js")],
      env: { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url },
      rpc_timeout_seconds: 120,
    };
  },
};
