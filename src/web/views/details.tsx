import type { ComponentChildren, VNode } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import { timeOf } from '../../model/time.ts';
import type { Detail, ServedVerdict } from '../../wire/served.ts';
import { releaseId } from '../arrange.ts';
import type { ClientStore } from '../client-store.ts';
import { PageContext } from '../page-context.ts';
import { Chain } from '../parts/chain.tsx';
import { Fix } from '../parts/fix.tsx';
import { Link } from '../parts/link.tsx';
import { Name, TOOLS, Where } from '../parts/names.tsx';
import { Paged } from '../parts/paged.tsx';
import { StatusIcon } from '../parts/status.tsx';
import { Countdown, Elapsed } from '../parts/time.tsx';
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

function Findings({ detail }: { detail: Detail }): VNode {
  const { verdict } = detail;
  const { status, context, namespace, release, cause } = verdict;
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
      <Section title={cause ? 'Why' : 'Verdict'}>
        <Chain verdict={verdict} context={context} />
      </Section>
      {cause && cause.evidence.length > 0 && (
        <Section title="Evidence">
          <ul class="evidence">
            {cause.evidence.map((line) => (
              <li>{line}</li>
            ))}
          </ul>
        </Section>
      )}
      {cause && (
        <Section title="Fix">
          <Fix fix={cause.fix} />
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
    if (document.activeElement === document.body || !document.activeElement?.checkVisibility()) pane.current?.focus();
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
