import { expect, test } from "vitest";
import { kindOf } from "../../src/worktree/cache/steps.ts";

const scripts = (name, script = "node build.js") => ({
  "package.json": JSON.stringify({ scripts: { [name]: script } }),
});

test.each<[string, object, string]>([
  ["npm ci --no-audit", scripts("test"), "installer"],
  ["corepack pnpm install --frozen-lockfile", scripts("prepare", "husky"), "installer"],
  ["env A=1 yarn", { "package.json": '{"dependencies": {"injection-js": "1"}}' }, "installer"],
  ["npm ci --ignore-scripts", scripts("postinstall"), "installer"],
  ["npm ci", scripts("postinstall"), "source"],
  ["npm.cmd ci", scripts("prepare"), "source"],
  ["npm ci", { "binding.gyp": "" }, "source"],
  ["npm ci --ignore-scripts", { "a/package.json": '{"dependencies": {"b": "file:../b"}}' }, "source"],
  ["sh -c npm", scripts("postinstall"), "source"],
  ["python3 -m venv .venv", {}, "installer"],
  [
    ".venv/bin/python -m pip install pytest -r requirements.txt",
    { "requirements.txt": "a # -e ." },
    "installer",
  ],
  [".venv/bin/pip install -r requirements.txt", { "requirements.txt": "a\r\n-e .\r\n" }, "source"],
  ["uv pip install .[test]", {}, "source"],
  ["pip install --find-links wheels a", {}, "source"],
  ["uv sync --no-install-workspace", { "uv.lock": 'source = { editable = "." }' }, "installer"],
  ["uv sync --no-install-project", { "uv.lock": 'source = { editable = "lib" }' }, "source"],
  ["uv sync", {}, "source"],
  ["poetry install --no-root", {}, "installer"],
  ["./mvnw test", {}, "source"],
  ["go mod download", {}, "source"],
  ["sh install.sh", scripts("postinstall"), "unknown"],
])("`%s` with %j: %s", (command, files, kind) => {
  const manifests = (pattern) =>
    Object.entries(files).flatMap(([path, text]) => (pattern.test(path) ? [text] : []));
  expect(kindOf(command.split(" "), manifests)).toBe(kind);
});
