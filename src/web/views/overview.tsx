import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../../model/report.ts';
import { isFailure, isHealthyOrSuspended } from '../../model/status.ts';
import type { Summary } from '../../wire/served.ts';
import { byCause, tally } from '../arrange.ts';
import { chosenStatuses } from '../filters.ts';
import { PageContext } from '../page-context.ts';
import { Link } from '../parts/link.tsx';
import { presentIn, StatusBar, StatusIcon } from '../parts/status.tsx';
import { isRelease, type ReleaseGroup } from '../releases.ts';
import { NO_FILTERS } from '../url-state.ts';

const figure = (amount = 0): string => amount.toLocaleString('en');
const counted = (amount: number, one: string, many: string): string => `${figure(amount)} ${amount === 1 ? one : many}`;

interface OverviewProps {
  summaries: Summary[];
  /** How many failing objects the filters leave out. */
  hiddenFailures: number;
  /** The releases of which nothing can be claimed. */
  unjudged: ReleaseGroup[];
  isCurrent: boolean;
  isFiltered: boolean;
  hasBlindSpots: boolean;
}

function failureHeadline(summaries: Summary[]): string | undefined {
  const failing = summaries.filter(({ status, ignored }) => isFailure(status) && !ignored);
  const causes = byCause(failing, (summary) => summary.causes).length;
  const blocked = counted(failing.filter((summary) => summary.causes).length, 'object', 'objects');
  if (causes > 0) return `${counted(causes, 'root cause blocks', 'root causes block')} ${blocked}`;
  if (failing.length === 0) return undefined;
  return failing.every(isRelease)
    ? counted(failing.length, 'release has failed', 'releases have failed')
    : counted(failing.length, 'object is failing', 'objects are failing');
}

function calmHeadline(props: OverviewProps, counts: Map<Status, number>): string {
  const { isCurrent, isFiltered, hasBlindSpots, unjudged } = props;
  const amount = (status: Status): number => counts.get(status) ?? 0;
  if (!isCurrent) return 'The present state is not known';
  if (amount('Progressing') > 0)
    return counted(amount('Progressing'), 'object is in progress', 'objects are in progress');
  if (amount('Unknown') > 0) return counted(amount('Unknown'), 'object cannot be judged', 'objects cannot be judged');
  if (counts.size === 0) return isFiltered ? 'Nothing matches' : 'Nothing to judge';
  if (unjudged.length > 0) return isFiltered ? 'No object that matches is failing' : 'No object is failing';
  if (isFiltered) return 'Everything that matches works';
  return hasBlindSpots ? 'Everything visible works' : 'Everything works';
}

function Unjudged({ groups }: { groups: ReleaseGroup[] }): VNode {
  const needsRecords = groups.some(({ release }) => release.tool !== 'argocd');
  const needsApplications = groups.some(({ release }) => release.tool === 'argocd');
  return (
    <p class="remark">
      {counted(groups.length, 'release is', 'releases are')} not judged: a failed deploy or a deleted object would not
      show.{' '}
      {needsRecords && (
        <>
          Release records are read with <code>--releases</code>.{' '}
        </>
      )}
      {needsApplications && 'An Argo CD Application must be among the objects here.'}
    </p>
  );
}

export function Overview(props: OverviewProps): VNode {
  const { summaries, hiddenFailures, unjudged } = props;
  const { urlState } = useContext(PageContext);
  const counts = tally(summaries);
  const failure = failureHeadline(summaries);
  const advisories = props.isCurrent ? byCause(summaries, (summary) => summary.advisories).length : 0;
  const advised = advisories > 0 ? `, with ${counted(advisories, 'advisory', 'advisories')}` : '';
  return (
    <section class="overview">
      <h1>{failure ?? calmHeadline(props, counts) + advised}</h1>
      <StatusBar counts={counts} />
      <nav aria-label="Filter by status">
        {presentIn(counts).map((status) => {
          const isChosen = chosenStatuses(urlState).includes(status.toLowerCase());
          const view = urlState.view ?? (isHealthyOrSuspended(status) ? 'objects' : '');
          const to = isChosen ? { status: '' } : { status, view };
          return (
            <Link key={status} class="count" to={to} isCurrent={isChosen} label={`${counts.get(status)} ${status}`}>
              <StatusIcon status={status} />
              <b>{figure(counts.get(status))}</b> {status}
            </Link>
          );
        })}
      </nav>
      {hiddenFailures > 0 && (
        <p class="remark">
          The filters hide {counted(hiddenFailures, 'failing object', 'failing objects')}.{' '}
          <Link to={{ ...NO_FILTERS, view: '' }}>Show all</Link>
        </p>
      )}
      {unjudged.length > 0 && (!failure || urlState.view === 'releases') && <Unjudged groups={unjudged} />}
    </section>
  );
}
