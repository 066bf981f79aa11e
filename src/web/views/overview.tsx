import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../../model/report.ts';
import { isHealthyOrSuspended } from '../../model/status.ts';
import type { Summary } from '../../wire/served.ts';
import { byCause, tally } from '../arrange.ts';
import { PageContext } from '../page-context.ts';
import { Link } from '../parts/link.tsx';
import { presentIn, StatusBar, StatusIcon } from '../parts/status.tsx';

const figure = (amount = 0): string => amount.toLocaleString('en');
const counted = (amount: number, one: string, many: string): string => `${figure(amount)} ${amount === 1 ? one : many}`;

interface OverviewProps {
  summaries: Summary[];
  isCurrent: boolean;
  isFiltered: boolean;
  hasBlindSpots: boolean;
}

function headlineOf(
  { summaries, isCurrent, isFiltered, hasBlindSpots }: OverviewProps,
  counts: Map<Status, number>,
): string {
  const amount = (status: Status): number => counts.get(status) ?? 0;
  const failing = amount('Degraded') + amount('Missing');
  const causes = byCause(summaries.filter(({ lastKnown }) => !lastKnown)).length;
  if (causes > 0)
    return `${counted(causes, 'root cause blocks', 'root causes block')} ${counted(failing, 'object', 'objects')}`;
  if (failing > 0) return counted(failing, 'object is failing', 'objects are failing');
  if (!isCurrent) return 'The present state is not known';
  if (amount('Progressing') > 0)
    return counted(amount('Progressing'), 'object is in progress', 'objects are in progress');
  if (amount('Unknown') > 0) return counted(amount('Unknown'), 'object cannot be judged', 'objects cannot be judged');
  if (counts.size === 0) return isFiltered ? 'Nothing matches' : 'Nothing to judge';
  if (isFiltered) return 'Everything that matches works';
  return hasBlindSpots ? 'Everything visible works' : 'Everything works';
}

export function Overview(props: OverviewProps): VNode {
  const { urlState } = useContext(PageContext);
  const counts = tally(props.summaries);
  return (
    <section class="overview">
      <h1>{headlineOf(props, counts)}</h1>
      <StatusBar counts={counts} />
      <nav aria-label="Filter by status">
        {presentIn(counts).map((status) => {
          const isChosen = urlState.status === status;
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
    </section>
  );
}
