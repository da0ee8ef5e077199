// Installs the committed project outside the checkout, from its tarball and from its git URL, and runs the demo.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const project = resolve(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "patchgate-install-"));
// What `npm run` puts in the environment would point the inner npm back at the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|config_local_prefix|lifecycle)/.test(name)),
);
const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8" });

function demo(name, install) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  const output = run(folder, install(folder), "demo");
  assert.match(output, /FAIL.*counts once.*PASS.*Count quantities/s);
  console.log(`Installed from ${name}, the demo runs.`);
}

const API_USER = `import { openPatchgate, PatchgateError } from "patchgate";

const gate = await openPatchgate({ config: "config.json", stateDir: "state" });
const edits = [{ path: "new.txt", content: "new" }];
const { files } = await gate.call("submit_controlled_patch", { workspace_id: "app", base_head: "unborn", edits });
const additions: number | undefined = files[0]?.additions;
// @ts-expect-error The argument is misspelt.
const refusal = await gate.call("task_result", { task: "x" }).catch((error: unknown) => error);
console.log(additions, refusal instanceof PatchgateError && refusal.code);
await gate.close();
`;

/** A program that imports the package is checked against its declarations, and then run. */
function useApi(folder) {
  run(folder, "git", "init", "--quiet", "app");
  writeFileSync(join(folder, "config.json"), JSON.stringify({ workspaces: [{ root: "app" }] }));
  writeFileSync(join(folder, "user.mts"), API_USER);
  const tsc = join(project, "node_modules/.bin/tsc");
  run(folder, tsc, "--strict", "--module", "nodenext", "--target", "es2022", "user.mts");
  assert.equal(run(folder, process.execPath, "user.mjs"), "1 INVALID_ARGUMENT\n");
  console.log("The API can be imported, and its declarations hold.");
}

try {
  demo("the tarball", (folder) => {
    const built = process.env.PATCHGATE_BUILT ? ["--ignore-scripts"] : [];
    run(project, "npm", "pack", "--silent", ...built, "--pack-destination", folder);
    run(folder, "npm", "install", "--global", "--prefix", folder, join(folder, readdirSync(folder)[0]));
    return join(folder, "bin/patchgate");
  });
  demo("a git URL", (folder) => {
    writeFileSync(join(folder, "package.json"), "{}");
    run(folder, "npm", "install", `git+${pathToFileURL(project).href}`);
    useApi(folder);
    return join(folder, "node_modules/.bin/patchgate");
  });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
