import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch, writeFiles } from "../support/repo.ts";

/** The module as it loads on that platform, for a user whose home is a new folder. */
async function locationsOn(platform) {
  const home = scratch();
  const real = process.platform;
  onTestFinished(() => {
    Object.defineProperty(process, "platform", { value: real });
    vi.unstubAllEnvs();
  });
  Object.defineProperty(process, "platform", { value: platform });
  vi.stubEnv("HOME", home).stubEnv("USERPROFILE", home).resetModules();
  // env-paths reads the home when it loads, and a query makes Node load it anew.
  vi.doMock("env-paths", () => import(`${import.meta.resolve("env-paths")}?${home}`));
  const { checkStateLocation } = await import("../../src/cli/setup/doctor/state-location.ts");
  return { home, checkStateLocation, ...(await import("../../src/workspaces/locations.ts")) };
}

const EARLIER = "Library/Application Support/patchgate";

test("on macOS, state is moved once to a path with no space, unless a folder is named", async () => {
  const { home, stateDirectory } = await locationsOn("darwin");
  const [earlier, usual] = [join(home, EARLIER), join(home, ".patchgate")];
  expect(stateDirectory({})).toBe(usual);
  writeFiles(earlier, { "patchgate.db": "rows", "logs/1.log": "log" });
  expect(stateDirectory({ PATCHGATE_STATE_DIR: "~/chosen" })).toBe(join(home, "chosen"));
  expect(existsSync(usual)).toBe(false);
  expect([stateDirectory({}), stateDirectory({}), existsSync(earlier)]).toEqual([usual, usual, false]);
  expect(readFileSync(join(usual, "logs/1.log"), "utf8")).toBe("log");
});

test("state in both places is refused, and neither is touched", async () => {
  const { home, stateDirectory } = await locationsOn("darwin");
  const files = { [`${EARLIER}/patchgate.db`]: "one", ".patchgate/patchgate.db": "other" };
  writeFiles(home, files);
  expect(() => stateDirectory({})).toThrow(expect.objectContaining({ code: "STATE_UNAVAILABLE" }));
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(home, path), "utf8")).toBe(text);
});

test("on Linux, state is where it always was", async () => {
  const { home, stateDirectory } = await locationsOn("linux");
  mkdirSync(join(home, ".local/share/patchgate"), { recursive: true });
  expect(stateDirectory({})).toBe(join(home, ".local/state/patchgate"));
});

test("doctor says how to move state out of a path with a space", async () => {
  const { home, stateDirectory, checkStateLocation } = await locationsOn("darwin");
  expect(checkStateLocation(stateDirectory({}))).toEqual([]);
  expect(checkStateLocation(join(home, "my state"))[0].fix).toContain("PATCHGATE_STATE_DIR");
});
