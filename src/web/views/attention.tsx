import type { VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { Status } from '../../model/report.ts';
import { isFailure } from '../../model/status.ts';
import type { Summary, TracedCause } from '../../wire/served.ts';
import { byCause, type Trouble } from '../arrange.ts';
import { buildOutageTree } from '../outage-tree.ts';
import { isSelected, PageContext } from '../page-context.ts';
import { Link } from '../parts/link.tsx';
import { Paged } from '../parts/paged.tsx';
import { Rows } from '../parts/rows.tsx';
import { isRelease } from '../releases.ts';
import { CauseCard } from './cause-card.tsx';

const OTHERS: [title: string, fits: (status: Status, summary: Summary) => boolean][] = [
  ['Failed releases', (status, summary): boolean => isFailure(status) && isRelease(summary)],
  ['Missing', (status, summary): boolean => isFailure(status) && !isRelease(summary)],
  ['In progress', (status): boolean => status === 'Progressing'],
  ['Health unknown', (status): boolean => status === 'Unknown'],
];

interface AttentionProps {
  all: Summary[];
  /** Those that pass the filters. A cause of any of them is shown with all that it blocks. */
  shown: Summary[];
  isCurrent: boolean;
  isFiltered: boolean;
}

function Nothing({ shown, isCurrent, isFiltered }: AttentionProps): VNode {
  if (isFiltered && shown.length === 0) return <p class="empty">Nothing matches these filters.</p>;
  const what = isFiltered ? 'Nothing that matches' : 'Nothing';
  if (!isCurrent) return <p class="empty">{what} needed attention when last seen. That may have changed.</p>;
  return (
    <p class="empty">
      {isFiltered ? what : 'Nothing here'} needs attention.{' '}
      {isFiltered && <Link to={{ view: 'objects' }}>Show what matches</Link>}
    </p>
  );
}

export function Attention(props: AttentionProps): VNode {
  const { all, shown } = props;
  const page = useContext(PageContext);
  const { failures, advisories } = useMemo(() => {
    const passing = new Set(shown);
    const passes = ({ blocked }: Trouble): boolean => [...blocked.keys()].some((summary) => passing.has(summary));
    return {
      failures: byCause(all, ({ causes }) => causes).filter(passes),
      advisories: byCause(all, ({ advisories }) => advisories).filter(passes),
    };
  }, [all, shown]);
  const holdsSelection = ({ blocked }: Trouble): boolean =>
    [...blocked.keys()].some((summary) => isSelected(page, summary.context, summary));
  const causeless = shown.filter(({ causes, ignored }) => !causes && !ignored);
  // Where a whole cluster is stale the banner says so, and its objects stay where they were.
  const statusOf = ({ context, status, lastKnown = status }: Summary): Status =>
    page.isStale(context) ? lastKnown : status;
  const others = OTHERS.map(([title, fits]) => ({
    title,
    those: causeless.filter((summary) => fits(statusOf(summary), summary)),
  })).filter(({ those }) => those.length > 0);
  if (failures.length + others.length + advisories.length === 0) return <Nothing {...props} />;
  return (
    <>
      {failures.length > 0 && (
        <section class="cards" aria-label="Root causes">
          <Paged<Trouble<TracedCause>>
            items={failures}
            first={20}
            name="causes"
            isPinned={holdsSelection}
            draw={(trouble): VNode => <CauseCard key={trouble.key} trouble={trouble} tree={buildOutageTree(trouble)} />}
          />
        </section>
      )}
      {others.map(({ title, those }) => (
        <section key={title} aria-label={title}>
          <h2>{title}</h2>
          <div class="card">
            <Rows summaries={those} first={20} name={title} />
          </div>
        </section>
      ))}
      {advisories.length > 0 && (
        <section aria-label="Advisories">
          <h2>
            Advisories <span class="gloss">These work now, but are wrong or about to break.</span>
          </h2>
          <div class="cards">
            <Paged
              items={advisories}
              first={10}
              name="advisories"
              isPinned={holdsSelection}
              draw={(trouble): VNode => <CauseCard key={trouble.key} trouble={trouble} isAdvisory />}
            />
          </div>
        </section>
      )}
    </>
  );
}
