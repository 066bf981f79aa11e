import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** Their servers open hundreds of TLS connections to one worker's proxies, which on a busy machine takes minutes. */
const LIVE_PAGE = 'test/cluster/serve{,-alerts,-releases}.test.ts';

/** These keep no state, so they share their workers. Loading the rules anew for each file would take minutes. */
const PURE =
  'test/{fit,graph,judge,logs,model,objects,observe,preflight,report,rules,snapshot,syntax,wait}/**/*.test.ts';

export default defineConfig({
  define: { PACKAGE_VERSION: JSON.stringify(JSON.parse(readFileSync('package.json', 'utf8')).version) },
  test: {
    projects: [
      { extends: true, test: { name: 'main', include: ['test/**/*.test.ts'], exclude: [LIVE_PAGE, PURE] } },
      { extends: true, test: { name: 'pure', include: [PURE], isolate: false } },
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
