import { labelOf } from '../model/ref.ts';
import type { Report, Verdict } from '../model/report.ts';
import { isFailure, isHealthyOrSuspended } from '../model/status.ts';
import { terminalText, xmlEscaped } from './safe-text.ts';
import { targetText } from './tree.ts';

type TestResult = 'passed' | 'failure' | 'error' | 'skipped';

/** One test case for each target. What is undecided is an error, so that it never shows as green. */
export function* junitChunks(report: Report, all: boolean): Generator<string> {
  const { resources, warnings, now } = report;
  const amount = (outcome: TestResult): number =>
    resources.filter((target) => testResult(target, report) === outcome).length;
  const totals = { name: 'verdict', tests: resources.length, failures: amount('failure'), errors: amount('error') };
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes(totals)}>\n`;
  yield `  <testsuite${attributes({ ...totals, skipped: amount('skipped'), time: 0, timestamp: now.slice(0, 19) })}>\n`;
  for (const target of resources) yield testCase(target, report, all);
  if (warnings.length > 0) yield `    <system-err>${xmlEscaped(warnings.map(terminalText).join('\n'))}</system-err>\n`;
  yield '  </testsuite>\n</testsuites>\n';
}

function testResult({ status, reason, ignored }: Verdict, report: Report): TestResult {
  if (ignored || (reason === 'NoStatus' && status === 'Unknown' && report.status !== 'Unknown')) return 'skipped';
  if (isFailure(status)) return 'failure';
  return isHealthyOrSuspended(status) ? 'passed' : 'error';
}

function testCase(target: Verdict, report: Report, all: boolean): string {
  const outcome = testResult(target, report);
  const text = xmlEscaped(targetText(target, report.now, all));
  const { reason, message } = target.cause ?? target.suspect ?? target;
  const summary = `${target.status}: ${message}`;
  const body = {
    passed: `<system-out>${text}</system-out>`,
    skipped: `<skipped${attributes({ message: summary })}/>`,
    failure: `<failure${attributes({ type: reason, message: summary })}>${text}</failure>`,
    error: `<error${attributes({ type: reason, message: summary })}>${text}</error>`,
  }[outcome];
  const names = attributes({ classname: target.namespace ?? '(cluster)', name: labelOf(target), time: 0 });
  return `    <testcase${names}>\n      ${body}\n    </testcase>\n`;
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${xmlEscaped(terminalText(String(value)))}"`)
    .join('');
}
