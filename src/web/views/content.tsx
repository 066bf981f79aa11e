import type { VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { isFailure } from '../../model/status.ts';
import type { Summary } from '../../wire/served.ts';
import type { ClientStore } from '../client-store.ts';
import { inScope, withChosenStatus } from '../filters.ts';
import { KEYS } from '../keyboard.ts';
import { PageContext } from '../page-context.ts';
import { Rows } from '../parts/rows.tsx';
import { useKeptPlace } from '../place.ts';
import { byRelease, type ReleaseGroup } from '../releases.ts';
import { NO_FILTERS, type UrlState } from '../url-state.ts';
import { Attention } from './attention.tsx';
import { Overview } from './overview.tsx';
import { Releases } from './releases.tsx';
import { Toolbar } from './toolbar.tsx';

const countFailing = (summaries: Summary[]): number =>
  summaries.filter(({ status, lastKnown = status, ignored }) => isFailure(lastKnown) && !ignored).length;

/** A release with no object that can be seen is filtered as if it were one. */
function filterReleases(groups: ReleaseGroup[], shown: Summary[], urlState: UrlState): ReleaseGroup[] {
  const passing = new Set(shown);
  return groups.filter(({ id, context, release, members }) => {
    if (members.length > 0) return members.some((member) => passing.has(member));
    const ref = { apiVersion: '', kind: 'Release', namespace: release.namespace, name: release.name };
    const standIn: Summary = { id, context, ...ref, release, status: 'Unknown', reason: '', message: '' };
    return withChosenStatus(inScope([standIn], urlState), urlState).length > 0;
  });
}

function Objects({ summaries, isFiltered }: { summaries: Summary[]; isFiltered: boolean }): VNode {
  if (summaries.length === 0)
    return <p class="empty">{isFiltered ? 'Nothing matches these filters.' : 'No objects.'}</p>;
  return (
    <div class="card">
      <Rows summaries={summaries} first={100} name="objects" />
    </div>
  );
}

/** Statuses are worked out from `all`. The filters only choose what is listed. */
export function Content({ store, all }: { store: ClientStore; all: Summary[] }): VNode {
  const page = useContext(PageContext);
  const { urlState } = page;
  useKeptPlace(urlState);
  const scope = useMemo(() => inScope(all, urlState), [all, urlState]);
  const shown = useMemo(() => withChosenStatus(scope, urlState), [scope]);
  const everyRelease = useMemo(() => byRelease(all, store.contents.plans.values()), [all]);
  const releases = useMemo(() => filterReleases(everyRelease, shown, urlState), [everyRelease, shown]);
  const isFiltered = Object.keys(NO_FILTERS).some((name) => urlState[name as keyof UrlState]);
  const sources = [...store.contents.sources.values()].filter(
    ({ context }) => (urlState.context ?? context) === context,
  );
  const isCurrent = store.connection === 'open' && sources.every(({ context }) => store.isCurrent(context));
  const views = new Map<string | undefined, VNode>([
    ['objects', <Objects summaries={shown} isFiltered={isFiltered} />],
    ['releases', <Releases groups={releases} isFiltered={isFiltered} />],
  ]);
  return (
    <>
      <Overview
        summaries={scope}
        hiddenFailures={countFailing(all) - countFailing(shown)}
        unjudged={releases.filter(({ status }) => !status)}
        hasBlindSpots={sources.some(({ warnings }) => warnings.length > 0)}
        isCurrent={isCurrent}
        isFiltered={isFiltered}
      />
      <Toolbar all={all} isFiltered={isFiltered} />
      {views.get(urlState.view) ?? <Attention all={all} shown={shown} isCurrent={isCurrent} isFiltered={isFiltered} />}
      <footer>
        {KEYS.map(([keys, what]) => (
          <span key={what}>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}{' '}
            {what}
          </span>
        ))}
      </footer>
    </>
  );
}
