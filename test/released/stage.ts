// A repository, a configuration and any build of the program. It imports nothing from src, so it drives a release too.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import which from "which";
import { GIT_CONFIG } from "../support/git-config.ts";

const FOREVER = "console.log('started'); setInterval(() => {}, 1000)";
const node = (script) => ["node", "-e", script];

const AGENT = `const prompt = fs.readFileSync(0, "utf8");
if (prompt.includes("CRASH")) process.exit(1);
if (prompt.includes("LINGER")) { ${FOREVER} }
else if (prompt.includes("QUESTION")) console.log("It has three lines.");
else { fs.appendFileSync("agent.txt", "written\\n"); console.log("Done."); }`;

const CHECK = `const text = fs.readFileSync("f.txt", "utf8");
if (text.includes("linger")) { ${FOREVER} }
else { console.log("checked"); process.exit(text.includes("bad") ? 1 : 0); }`;

export const PROFILE = { validation: [{ name: "check", argv: node(CHECK) }] };

export const REPOSITORIES = ["app", "gated", "stack", "by-init", "projects/other"];

const CONFIG = {
  sandbox: "off",
  executors: { agent: { type: "command", argv: node(AGENT) } },
  commands: {
    greet: node("console.log('hello')"),
    fail: node("console.log('no'); process.exit(4)"),
    write: node("fs.writeFileSync('job.txt', 'made\\n')"),
    linger: node(FOREVER),
  },
  workspaces: [
    { id: "app", root: "app", allow_write: true, validation: PROFILE },
    { id: "gated", root: "gated", allow_write: true, approval: "human" },
    { id: "stack", root: "stack", allow_write: true, validation: PROFILE },
    { kind: "project_root", root: "projects" },
  ],
};

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries<any>(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Gives `act` a stage in a new folder, and removes both afterwards. */
export async function onStage(program, act) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "patchgate-released-")));
  const stage = openStage(program, folder);
  try {
    return await act(stage);
  } finally {
    await stage.close();
    await rm(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** The program's surroundings in `folder`. Its PATH has no coding agent, whatever this machine has. */
function openStage(program, folder) {
  const [bin, home] = [join(folder, "bin"), join(folder, "home")];
  writeFiles(home, { ".gitconfig": GIT_CONFIG });
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of ["git", "sh", "mkfifo", "cp", "rm"]) symlinkSync(which.sync(name), join(bin, name));
  const env = {
    PATH: bin,
    HOME: home,
    GIT_CONFIG_NOSYSTEM: "1",
    PATCHGATE_STATE_DIR: join(folder, "state"),
    PATCHGATE_CONFIG: join(folder, "config.json"),
  };
  const date = "2026-01-01T00:00:00Z";
  const git = (repo, ...args) =>
    execFileSync("git", args, {
      cwd: join(folder, repo),
      env: { ...env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
      encoding: "utf8",
    }).trimEnd();
  const start = (args, repo) => spawn(process.execPath, [program, ...args], { cwd: join(folder, repo), env });
  const closers: any[] = [];

  const stage = {
    folder,
    git,
    head: (repo = "app") => git(repo, "rev-parse", "HEAD"),
    write: (files) => writeFiles(folder, files),
    commit(repo, files, message) {
      writeFiles(join(folder, repo), files);
      git(repo, "add", "--all");
      git(repo, "commit", "--quiet", "-m", message);
    },
    /** Writes the configuration and its repositories. Their first commit has the same id everywhere. */
    populate() {
      stage.write({ "config.json": JSON.stringify(CONFIG, null, 2) });
      for (const repo of REPOSITORIES) {
        mkdirSync(join(folder, repo), { recursive: true });
        git(repo, "init", "--quiet", "--template=", "--initial-branch=main");
        stage.commit(
          repo,
          { "f.txt": "a\nb\nc\n", "docs/g.txt": "g\n", "AGENTS.md": "Be brief.\n" },
          "Start",
        );
      }
    },
    async cli(args, { input = "", repo = "app" } = {}) {
      const child = start(args, repo);
      child.stdin.on("error", () => {}).end(input);
      const [stdout, , [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      return { code, stdout };
    },
    async connect(extra = {}) {
      const client = new Client({ name: "test", version: "0" });
      closers.push(() => client.close());
      const options = { command: process.execPath, args: [program, "serve"], env: { ...env, ...extra } };
      await client.connect(new StdioClientTransport({ ...options, cwd: folder }));
      const call = async (name, args = {}): Promise<any> => {
        const result: any = await client.callTool({ name, arguments: args });
        return JSON.parse(result.content[0].text);
      };
      const ready = async (name, args) => {
        for (;;) {
          const result = await call(name, args);
          if (result.ready !== false) return result;
        }
      };
      return {
        client,
        call,
        result: (task_id, more = {}) => ready("task_result", { task_id, ...more }),
        validate: (patch_task_id) => ready("validate_controlled_patch", { patch_task_id }),
        propose(files, workspace_id = "app", more = {}) {
          const edits = Object.entries(files).map(([path, content]) => ({ path, content }));
          const base_head = stage.head(workspace_id);
          return call("submit_controlled_patch", { workspace_id, base_head, edits, ...more });
        },
        /** APPLY, COMMIT or REVERT. */
        write: (word, patch_task_id, more = {}) =>
          call(`${word.toLowerCase()}_controlled_patch`, { patch_task_id, confirmation: word, ...more }),
        async started(task_id) {
          const log = () => call("task_result", { task_id, view: "log", wait_seconds: 0 });
          while (!/^started$/m.test((await log()).output)) await new Promise((go) => setTimeout(go, 100));
        },
      };
    },
    async review() {
      const child = start(["review"], "app");
      const closed = once(child, "close");
      closers.push(() => (child.kill(), closed));
      const [link] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
      const { origin, hash } = new URL(link);
      const headers = { authorization: `Bearer ${new URLSearchParams(hash.slice(1)).get("token")}` };
      const request = (path, init = {}) => fetch(origin + path, { headers, ...init });
      // The route of the release that is recorded.
      const send = (command) => request("/api/command", { method: "POST", body: JSON.stringify(command) });
      return { request, send };
    },
    close: () => Promise.all(closers.map((close) => close())),
  };
  return stage;
}
