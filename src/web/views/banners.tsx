import type { VNode } from 'preact';
import { count } from '../../model/wording.ts';
import type { SourceState } from '../../wire/served.ts';
import type { ClientStore } from '../client-store.ts';

const clockTime = (time: number | string): string => new Date(time).toLocaleTimeString();

function SourceBanner({ source: { context, state, since = '', trouble } }: { source: SourceState }): VNode | null {
  const cluster = context === '' ? 'the cluster' : context;
  if (state === 'saved')
    return <p class="banner">Saved objects, judged as of {new Date(since).toLocaleString()}. Nothing here is live.</p>;
  if (state === 'live') return null;
  if (trouble === undefined) return <p class="banner">Listing {cluster}…</p>;
  return (
    <p class="banner is-alarm" role="alert">
      <strong>
        {state === 'stale' ? `Disconnected from ${cluster} since ${clockTime(since)}.` : `Cannot list ${cluster} yet.`}
      </strong>{' '}
      {trouble}
    </p>
  );
}

/** Shows why the page may be incomplete or out of date. */
export function Banners({ store: { connection, lastEventAt, contents } }: { store: ClientStore }): VNode {
  if (connection === 'lost') {
    return (
      <p class="banner is-alarm" role="alert">
        <strong>The connection to the Verdict server is lost.</strong>{' '}
        {lastEventAt && `What you see is from ${clockTime(lastEventAt)}. `}
        Trying again…
      </p>
    );
  }
  const sources = [...contents.sources.values()];
  const warnings = sources.flatMap(({ context, warnings }) =>
    warnings.map((warning) => (sources.length > 1 ? `${context}: ${warning}` : warning)),
  );
  return (
    <>
      {sources.map((source) => (
        <SourceBanner key={source.context} source={source} />
      ))}
      {warnings.length > 0 && (
        <details class="banner is-warning" open={warnings.length === 1}>
          <summary>Some things could not be read: {count(warnings.length, 'warning')}</summary>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </details>
      )}
    </>
  );
}
