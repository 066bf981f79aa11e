import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  define: { PACKAGE_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    setupFiles: ['test/support/isolate.ts'],
    reporters: ['default', './test/support/skip-reporter.ts'],
    // Cluster tests mostly wait for controllers, so more of them run at once than there are cores.
    maxWorkers: 4,
    maxConcurrency: 8,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 120_000, interval: 500 } },
  },
});
