import type { VNode } from 'preact';
import { nodesOf } from '../../src/argocd/resource-tree.ts';
import { labelOf, type Ref, refKey } from '../../src/model/ref.ts';
import type { RankedCause, Report, Severity, Verdict } from '../../src/model/report.ts';
import { textAt } from '../../src/model/untrusted.ts';
import { CAUSE_LABELS, describeTiming, nameOf } from '../../src/report/phrases.ts';
import { StatusIcon } from '../../src/web/parts/status.tsx';
import { Steps } from '../../src/web/parts/steps.tsx';
import { Chain } from './chain.tsx';
import { useVerdict } from './use-verdict.ts';

const TONES: Record<Severity, string> = { failure: 'Degraded', suspect: 'Progressing', advisory: 'Advisory' };
const MOST_CAUSES = 20;
const OTHER_OPINION = /^Argo CD says \w+(?:, but )?/;

function CauseCard({ cause }: { cause: RankedCause }): VNode {
  return (
    <section class={`card cause ${TONES[cause.severity]}`}>
      <p class="eyebrow">
        <b>{CAUSE_LABELS[cause.severity]}</b> {nameOf(cause)}
      </p>
      <h3>{cause.message}</h3>
      {cause.evidence.length > 0 && (
        <>
          <h4>Evidence</h4>
          <ul class="evidence">
            {cause.evidence.map((line) => (
              <li>{line}</li>
            ))}
          </ul>
        </>
      )}
      <h4>Fix</h4>
      <Steps steps={cause.steps} />
    </section>
  );
}

/** For what works, while Argo CD shows a spinner or a broken heart. */
function Disagreement({ health, notes }: { health: string; notes: readonly string[] }): VNode {
  const why = notes.find((note) => OTHER_OPINION.test(note))?.replace(OTHER_OPINION, '');
  const text = 'To stop the spinner, add the health check that this prints to the ConfigMap argocd-cm';
  return (
    <section class="card cause Healthy">
      <h3>Argo CD shows {health}, but it works</h3>
      {why && <p>{why.replace(/^./, (first) => first.toUpperCase())}.</p>}
      {why?.includes('restartPolicy') && (
        <>
          <h4>Fix</h4>
          <Steps steps={[{ text, command: 'verdict export argocd pod' }]} />
        </>
      )}
    </section>
  );
}

function Findings({ report, health, notes }: { report: Report; health?: string; notes: readonly string[] }): VNode {
  const [verdict] = report.resources as [Verdict];
  const differs = health !== undefined && health !== verdict.status;
  const remarks = [...(verdict.notes ?? []).filter((note) => !OTHER_OPINION.test(note)), ...report.warnings];
  const left = report.causes.length - MOST_CAUSES;
  return (
    <>
      {differs && verdict.status === 'Healthy' && <Disagreement health={health} notes={notes} />}
      {report.causes.slice(0, MOST_CAUSES).map((cause) => (
        <CauseCard key={`${refKey(cause)}/${cause.reason}/${cause.diagnosis}`} cause={cause} />
      ))}
      {left > 0 && <p class="quiet">And {left} more. Open a resource to see its own.</p>}
      <section class="card">
        <h4>What it rests on</h4>
        <Chain report={report} />
      </section>
      {remarks.length > 0 && (
        <section class="card">
          <h4>Notes</h4>
          <ul class="notes">
            {remarks.map((remark) => (
              <li>{remark}</li>
            ))}
          </ul>
        </section>
      )}
    </>
  );
}

/** `health` is Argo CD's word for the resource, or for the Application if there is no resource. */
function Why({ application, resource, health }: { application: unknown; resource?: Ref; health?: string }): VNode {
  const { report, applicationNotes, error, checkAgain } = useVerdict(application, resource);
  const verdict = report?.resources[0];
  const remarks = report &&
    verdict && [
      health !== undefined && health !== verdict.status && verdict.status !== 'Healthy' && `Argo CD shows ${health}`,
      describeTiming(verdict, report.now),
    ];
  return (
    <div class="why">
      <header>
        {verdict && <StatusIcon status={verdict.status} />}
        <div>
          <h2>{verdict ? `${labelOf(verdict)} is ${verdict.status}` : error ? 'No verdict' : 'Checking…'}</h2>
          <p class="quiet">{remarks?.filter(Boolean).join(' · ')}</p>
        </div>
        {report && <span class="quiet checked">Checked at {new Date(report.now).toLocaleTimeString()}</span>}
        <button type="button" onClick={checkAgain}>
          Check again
        </button>
      </header>
      {error && (
        <p class="card cause Degraded" role="alert">
          {error}.{report && ' What you see below is out of date.'}
        </p>
      )}
      {report && (
        <Findings
          report={report}
          health={health}
          notes={applicationNotes.filter((note) => !resource || note.includes(`${labelOf(resource)} `))}
        />
      )}
    </div>
  );
}

export function Flyout({ application }: { application: unknown }): VNode {
  return <Why application={application} health={textAt(application, 'status', 'health', 'status')} />;
}

/** Argo CD gives no resource where it has no live object, and an ApplicationSet in place of the Application on its page. */
export function Tab({
  application,
  resource,
  tree,
}: {
  application: unknown;
  resource: unknown;
  tree: unknown;
}): VNode {
  if (textAt(application, 'kind') === 'ApplicationSet')
    return <p class="why">Open one of its Applications to see why it works or not.</p>;
  const [name, namespace, uid] = ['name', 'namespace', 'uid'].map((field) => textAt(resource, 'metadata', field));
  if (name === undefined)
    return <p class="why">Argo CD has no live object for this resource. The Application's own Why? tab says more.</p>;
  if (uid === textAt(application, 'metadata', 'uid')) return <Flyout application={application} />;
  const ref = {
    apiVersion: textAt(resource, 'apiVersion') ?? '',
    kind: textAt(resource, 'kind') ?? '',
    namespace,
    name,
  };
  const health = nodesOf(tree, new Set()).find(({ key }) => key === refKey(ref))?.health;
  return <Why application={application} resource={ref} health={health} />;
}
