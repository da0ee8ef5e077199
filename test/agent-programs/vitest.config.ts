import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/agent-programs/*.test.ts"],
    globalSetup: ["test/support/build.ts"],
    setupFiles: ["test/support/isolate.ts"],
    maxWorkers: "100%",
    testTimeout: 120_000,
  },
});
