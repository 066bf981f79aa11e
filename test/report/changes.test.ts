import { afterEach, expect, test, vi } from 'vitest';
import { changeLines } from '../../src/cli/terminal/waiting/change-lines.ts';
import { assess } from '../../src/index.ts';
import { githubAnnotations } from '../../src/report/github.ts';

afterEach(() => void vi.useRealTimers());

const podWith = (status) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', namespace: 'shop' }, status });

test('a log gets one line for a change, and a heartbeat in a silence', () => {
  vi.useFakeTimers();
  const lines = [];
  const display = changeLines({ write: (line) => lines.push(line) > 0 });
  const report = assess([podWith({ phase: 'Pending' })]);
  display.show(report, undefined);
  display.show(report, undefined);
  vi.advanceTimersByTime(31_000);
  display.close();
  expect(lines).toEqual([
    expect.stringContaining('Pod/web Progressing'),
    expect.stringMatching(/30s\] Still waiting for Pod\/web/),
  ]);
});

test("the cluster's text cannot leave an annotation", () => {
  const [annotation, ...more] = githubAnnotations(
    assess([podWith({ phase: 'Failed', reason: 'X', message: '100%0A\n::stop-commands::x' })]),
    'The wait failed',
  );
  expect(more).toEqual([]);
  expect(annotation).toMatch(/^::error title=Pod\/web in shop%3A PodFailed::[^\n]*100%250A[^\n]*\n$/);
});

test('a wait that found nothing to blame is annotated too', () => {
  expect(githubAnnotations({ ...assess([]), warnings: ['Found no pods'] }, 'Timed out')).toEqual([
    '::error title=Verdict::Timed out%0AFound no pods\n',
  ]);
});
