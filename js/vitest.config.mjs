import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
  test: {
    environment: "happy-dom",
    // Each file still has its own globals and modules, but no process of its own.
    pool: "vmForks",
    setupFiles: "tests/setup.js",
    // Only a failing test waits so long. A busy machine must not make one fail.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
