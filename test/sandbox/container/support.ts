import { afterAll, afterEach, beforeAll, vi } from "vitest";
import { gitText } from "../../../src/base/git/run.ts";
import { createSite } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { IMAGES, startEngine } from "./engine.ts";

export const sh = (script) => ["sh", "-c", script];

const steps = (kind, scripts) =>
  scripts.map((script, index) => ({ name: `${kind} ${index + 1}`, argv: sh(script) }));

export function profile(validation, preparation: string[] = [], extra = {}) {
  return { validation: steps("check", validation), preparation: steps("install", preparation), ...extra };
}

/** Leaves no other engine's client within reach. Git's runner keeps the PATH that it first sees, for other files too. */
export async function narrowPath(folder) {
  await gitText({ cwd: folder }, ["version"]);
  vi.stubEnv("PATH", folder);
}

/** One engine for the tests of a file, whose clients are all that PATH leads to. */
export function useEngine() {
  const engine: any = {};
  beforeAll(async () => {
    Object.assign(engine, await startEngine());
    await narrowPath(engine.path);
  });
  afterEach(() => engine.clear());
  afterAll(() => engine.stop?.());
  return engine;
}

/** A workspace whose steps run in a container. */
export function openContained(files, { container = {}, ...policy }: any = {}) {
  const entry = {
    free_commands: true,
    ...policy,
    container: { image: IMAGES.gnu, engine: "podman", ...container },
  };
  const gate = createSite(createRepo({ "f.txt": "a\nb\nc\n", ...files }), entry).open();
  async function command(args) {
    const first = await gate.call("run_command", { workspace_id: "app", ...args });
    return first.ready ? first : { ...first, ...(await gate.result(first.task_id)) };
  }
  return {
    ...gate,
    entry,
    command,
    /** Runs a free command. */
    sh: (script, extra = {}) => command({ argv: sh(script), ...extra }),
    /** Validates a proposal of these files. */
    check: async (changed, extra?) => gate.validate(await gate.propose(changed), extra),
  };
}
