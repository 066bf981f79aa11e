import type { ComponentChildren, VNode } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import type { Cause } from '../../model/report.ts';
import { groupByCause, similarityKey } from '../../model/root-causes.ts';
import { timeOf } from '../../model/time.ts';
import type { Detail, ServedVerdict } from '../../wire/served.ts';
import type { ClientStore } from '../client-store.ts';
import { PageContext } from '../page-context.ts';
import { Chain } from '../parts/chain.tsx';
import { Change, splitSteps } from '../parts/change.tsx';
import { Evidence } from '../parts/evidence.tsx';
import { Link } from '../parts/link.tsx';
import { Name, TOOLS, Where } from '../parts/names.tsx';
import { Paged } from '../parts/paged.tsx';
import { StatusIcon } from '../parts/status.tsx';
import { Steps } from '../parts/steps.tsx';
import { Countdown, Elapsed } from '../parts/time.tsx';
import { releaseId } from '../releases.ts';
import { NO_FILTERS, NO_SELECTION } from '../url-state.ts';
import { useDetail } from '../use-detail.ts';

function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Deadline({ verdict: { since, deadline, context, patience } }: { verdict: ServedVerdict }): VNode {
  const now = useContext(PageContext).now(context);
  const start = timeOf(since) ?? now;
  const end = timeOf(deadline);
  return (
    <Section title="Deadline">
      <p class="deadline">
        <span>
          {patience === 'slow' ? 'Waiting' : patience} <Elapsed as="for" time={since} context={context} />
        </span>
        <Countdown time={deadline} context={context} />
      </p>
      {end !== undefined && (
        <progress class="Progressing" aria-label="Time used" max={end - start} value={now - start} />
      )}
    </Section>
  );
}

function History({ detail: { verdict, events, timeline } }: { detail: Detail }): VNode {
  const { context } = verdict;
  return (
    <>
      {timeline.length > 0 && (
        <Section title="Timeline">
          <div class="log timeline">
            <Paged
              items={timeline}
              first={5}
              draw={({ at, status, reason, message }): VNode => (
                <div key={at + reason}>
                  <StatusIcon status={status} />
                  <span>
                    <b>{status}</b> {reason}
                  </span>
                  <Elapsed as="ago" time={at} context={context} />
                  <p>{message}</p>
                </div>
              )}
            />
          </div>
        </Section>
      )}
      {events.length > 0 && (
        <Section title="Events">
          <div class="log">
            <Paged
              items={events}
              first={5}
              draw={({ about, isWarning, reason, message, count, last }): VNode => (
                <div>
                  <span
                    class={`dot ${isWarning ? 'Progressing' : 'Unknown'}`}
                    role="img"
                    aria-label={isWarning ? 'Warning' : 'Normal'}
                  />
                  <span>
                    <b>{reason}</b> {count > 1 && `×${count} `}
                    {about}
                  </span>
                  <Elapsed as="ago" time={last} context={context} />
                  <p>{message}</p>
                </div>
              )}
            />
          </div>
        </Section>
      )}
    </>
  );
}

function Headline({ cause, tone }: { cause: Cause; tone: string }): VNode {
  return (
    <div class="headline">
      <p class="about">
        <span class={`tag ${tone}`}>{cause.diagnosis ?? cause.reason}</span>
        <Name object={cause} />
      </p>
      <p>{cause.message}</p>
    </div>
  );
}

function Explanation({ cause, context }: { cause: Cause; context: string }): VNode {
  const { fix } = splitSteps(cause);
  return (
    <>
      {cause.evidence.length > 0 && (
        <Section title="Evidence">
          <Evidence lines={cause.evidence} />
        </Section>
      )}
      {fix.length > 0 && (
        <Section title="Fix">
          <Steps steps={fix} />
        </Section>
      )}
      {cause.change && (
        <Section title="What changed">
          <Change cause={cause} context={context} />
        </Section>
      )}
    </>
  );
}

function Advisory({ advisory }: { advisory: Cause }): VNode {
  return (
    <div class="advisory">
      <Headline cause={advisory} tone="Advisory" />
      {advisory.evidence.length > 0 && <Evidence lines={advisory.evidence} />}
      <Steps steps={advisory.steps} />
    </div>
  );
}

function Findings({ detail }: { detail: Detail }): VNode {
  const { verdict } = detail;
  const { status, context, namespace, release, cause, suspect, advisories = [] } = verdict;
  const others = groupByCause({ resources: [verdict], now: detail.now }).filter(
    (group) => group.severity === 'failure' && cause && similarityKey(group.cause) !== similarityKey(cause),
  );
  return (
    <>
      <p class="about">
        <span class={`tag ${status}`}>{status}</span>
        <Elapsed as="for" time={verdict.statusSince ?? verdict.since} context={context} />
        <Where namespace={namespace} context={context} />
        {release && (
          <Link to={{ ...NO_FILTERS, view: 'objects', release: releaseId(context, release) }}>
            {TOOLS[release.tool]} {release.name}
          </Link>
        )}
      </p>
      {status === 'Progressing' && <Deadline verdict={verdict} />}
      {suspect && (
        <Section title="Suspect">
          <Headline cause={suspect} tone="Progressing" />
          <Explanation cause={suspect} context={context} />
        </Section>
      )}
      <Section title={cause || suspect ? 'Why' : 'Verdict'}>
        <Chain verdict={verdict} context={context} />
      </Section>
      {cause && <Explanation cause={cause} context={context} />}
      <Paged
        items={others}
        first={3}
        draw={(other): VNode => (
          <Section title="Another cause">
            <Headline cause={other.cause} tone="Degraded" />
            <Explanation cause={other.cause} context={context} />
          </Section>
        )}
      />
      {advisories.length > 0 && (
        <Section title="Advisories">
          <Paged items={advisories} first={3} draw={(advisory): VNode => <Advisory advisory={advisory} />} />
        </Section>
      )}
      <History detail={detail} />
    </>
  );
}

export function Details({ store, object, context }: { store: ClientStore; object: string; context?: string }): VNode {
  const [only = ''] = store.contents.sources.keys();
  const summary = store.contents.objects.get([context ?? only, object].filter(Boolean).join('/'));
  const answer = useDetail(object, context ?? '', summary);
  const pane = useRef<HTMLElement>(null);
  // The focus stays in the list, unless the details have hidden it or replaced what had it.
  useEffect(() => {
    const focused = document.activeElement;
    if (focused === document.body || !focused?.checkVisibility()) pane.current?.focus();
  }, []);
  const [kind = '', , ...name] = object.split('/');
  const { detail, error } =
    store.connection === 'lost' ? { error: 'The details need a connection to the server.' } : (answer ?? {});
  return (
    <aside aria-label="Details" tabIndex={-1} ref={pane}>
      <header>
        <h1>
          <Name object={{ kind: kind.split('.')[0] ?? '', name: name.join('/') }} />
        </h1>
        <Link class="icon-button" to={NO_SELECTION} label="Close">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M4 4l8 8M12 4l-8 8" />
          </svg>
        </Link>
      </header>
      {detail && <Findings detail={detail} />}
      {error && <p class="empty">{error}</p>}
    </aside>
  );
}
