import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { chooseEnvironment } from "../../src/sandbox/choose.ts";
import { scratch, writeFiles } from "../support/repo.ts";

/** An environment round plain folders: a worktree in a state directory, and a checkout. */
export async function openInstance(settings = {}, { stateDir = scratch(), root = scratch() } = {}) {
  const objects = join(root, ".git/objects");
  const worktree = { path: join(stateDir, "tree"), tempDir: join(stateDir, "tmp"), readOnlyPaths: [objects] };
  writeFiles(root, { ".git/objects/pack": "objects\n" });
  writeFiles(worktree.path, { "tracked.txt": "proposal\n" });
  mkdirSync(worktree.tempDir, { recursive: true });
  const environment: any = await chooseEnvironment(settings, root);
  const repository = { root, commonDir: join(root, ".git") };
  const instance = await environment.open({ worktree, repository, stateDir, hiddenPaths: [] });
  onTestFinished(() => instance[Symbol.asyncDispose]());
  async function sh(script, ...args) {
    const program = await instance.start(["sh", "-c", script, "sh", ...args], { network: false });
    return (await Promise.all([text(program.outputs[0]), program.exit]))[0];
  }
  return { instance, sh, worktree, root, stateDir };
}
