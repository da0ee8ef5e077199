import { expect, onTestFinished, test, vi } from "vitest";
import { socketOf } from "../../src/runs/resident.ts";
import { scratch } from "../support/repo.ts";

test("on macOS, callers with different temp folders find the same resident", () => {
  const stateDir = scratch();
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => {
    platform.mockRestore();
    vi.unstubAllEnvs();
  });
  const paths = ["/var/folders/ab/cd/T", ""].map((folder) => {
    vi.stubEnv("TMPDIR", folder);
    return socketOf(stateDir, "1@2").path;
  });
  expect(paths[0]).toBe(paths[1]);
  expect(paths[0].length).toBeLessThan(104);
});
