import { relative } from 'node:path';

const NEEDS = {
  VERDICT_TEST_KUBECONFIG: 'a throw-away cluster',
  VERDICT_TEST_TOOLS: 'a folder with kubectl, helm3 and helm4',
  VERDICT_TEST_BROWSER: 'Chromium',
  VERDICT_TEST_PROMTOOL: 'promtool',
  VERDICT_TEST_ALERTMANAGER: 'Alertmanager',
};

/** Says which tests were skipped and why. Under VERDICT_TEST_NO_SKIPS a skipped test fails the run. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const skipped = modules
      .map((module) => ({
        file: relative('.', module.moduleId),
        count: [...module.children.allTests('skipped')].length,
      }))
      .filter(({ count }) => count > 0);
    if (skipped.length === 0) return;
    console.log('Skipped tests:');
    for (const { file, count } of skipped) console.log(`  ${file}: ${count}`);
    for (const [name, what] of Object.entries(NEEDS)) {
      if (!process.env[name])
        console.log(`Some need ${what}: ${name} is not set (see docs/internals/contributing.md).`);
    }
    if (process.env.VERDICT_TEST_NO_SKIPS) {
      console.log('VERDICT_TEST_NO_SKIPS is set, so this run fails.');
      process.exitCode = 1;
    }
  }
}
