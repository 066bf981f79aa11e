import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** Their servers open hundreds of TLS connections to one worker's proxies, which on a busy machine takes minutes. */
const LIVE_PAGE = 'test/cluster/serve{,-alerts,-releases}.test.ts';

export default defineConfig({
  define: { PACKAGE_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
  test: {
    projects: [
      { extends: true, test: { name: 'main', include: ['test/**/*.test.ts'], exclude: [LIVE_PAGE] } },
      { extends: true, test: { name: 'live page', include: [LIVE_PAGE], sequence: { groupOrder: 1 } } },
    ],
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
