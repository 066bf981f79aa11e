import type { VNode } from 'preact';
import { labelOf } from '../../src/model/ref.ts';
import type { Report } from '../../src/model/report.ts';
import { textAt } from '../../src/model/untrusted.ts';
import { count } from '../../src/model/wording.ts';
import { StatusIcon } from '../../src/web/parts/status.tsx';
import { useVerdict } from './use-verdict.ts';

function summaryOf({ causes, resources: [verdict], status, warnings }: Report, argoHealth?: string): string {
  const cause = causes.find(({ severity }) => severity !== 'advisory');
  if (cause) return `${labelOf(cause.workload ?? cause)}: ${cause.message}`;
  if (status !== 'Healthy') return verdict?.message ?? '';
  if (warnings.length > 0) return 'Not everything could be checked';
  if (argoHealth !== 'Healthy') return `It works, although Argo CD shows ${argoHealth ?? 'no health'}`;
  return causes.length > 0 ? `It works, with ${count(causes.length, 'advisory', 'advisories')}` : 'It works';
}

/** One item in the bar above an Application's resources. */
export function StatusItem({ application, openFlyout }: { application: unknown; openFlyout(): void }): VNode {
  const { report, error } = useVerdict(application);
  // An old answer must not look like the present one.
  const status = error === undefined ? report?.status : 'Unknown';
  const summary = error ?? (report && summaryOf(report, textAt(application, 'status', 'health', 'status')));
  return (
    <button type="button" class="item" title={summary} onClick={(): void => openFlyout()}>
      <span class="label">Verdict</span>
      <span class="value">
        {status ? <StatusIcon status={status} /> : <span class="quiet">Checking…</span>}
        {status}
        {status && <span class="link">Why?</span>}
      </span>
      <span class="summary">{summary}</span>
    </button>
  );
}
