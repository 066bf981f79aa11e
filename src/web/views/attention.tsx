import type { VNode } from 'preact';
import type { Status } from '../../model/report.ts';
import { isFailure } from '../../model/status.ts';
import type { Summary } from '../../wire/served.ts';
import { byCause, type Trouble } from '../arrange.ts';
import { Fix } from '../parts/fix.tsx';
import { ObjectLink } from '../parts/link.tsx';
import { Name, Where } from '../parts/names.tsx';
import { Paged } from '../parts/paged.tsx';
import { Rows } from '../parts/rows.tsx';
import { StatusIcon } from '../parts/status.tsx';
import { Elapsed } from '../parts/time.tsx';

const OTHERS: [title: string, fits: (status: Status) => boolean][] = [
  ['Missing', isFailure],
  ['In progress', (status): boolean => status === 'Progressing'],
  ['Health unknown', (status): boolean => status === 'Unknown'],
];

function CauseCard({ trouble: { cause, blocked, sharesFix } }: { trouble: Trouble }): VNode {
  const [{ context, lastKnown, status }] = blocked;
  const [since] = blocked.map(({ statusSince }) => statusSince).sort();
  return (
    <article class={`card cause${lastKnown ? ' is-stale' : ''}`}>
      <StatusIcon status={status} />
      <h3>{cause.message}</h3>
      <span class="when">{lastKnown ? 'as last seen' : <Elapsed as="for" time={since} context={context} />}</span>
      <p class="about">
        <span class={`tag ${status}`}>{cause.reason}</span>
        <Name object={cause} />
        <Where namespace={cause.namespace} context={context} />
      </p>
      <dl>
        <dt>Blocks</dt>
        <dd class="blocked">
          <Paged
            items={blocked}
            first={8}
            draw={(summary): VNode => (
              <ObjectLink key={summary.id} class="chip" object={summary} context={context} isStop>
                <Name object={summary} />
                {summary.namespace !== cause.namespace && <Where namespace={summary.namespace} context="" />}
              </ObjectLink>
            )}
          />
        </dd>
        <dt>Fix</dt>
        <dd>
          <Fix fix={cause.fix} />
          {!sharesFix && <p class="remark">That is the fix for the first. Open another to see its own.</p>}
        </dd>
      </dl>
    </article>
  );
}

export function Attention({ summaries, isCurrent }: { summaries: Summary[]; isCurrent: boolean }): VNode {
  const troubles = byCause(summaries);
  const causeless = summaries.filter(({ causes, ignored }) => !causes && !ignored);
  const others = OTHERS.map(([title, fits]) => ({
    title,
    those: causeless.filter(({ status, lastKnown }) => fits(isCurrent ? status : (lastKnown ?? status))),
  })).filter(({ those }) => those.length > 0);
  if (troubles.length + others.length === 0) {
    return (
      <p class="empty">
        {isCurrent
          ? 'Nothing here needs attention.'
          : 'Nothing needed attention when last seen. That may have changed.'}
      </p>
    );
  }
  return (
    <>
      {troubles.length > 0 && (
        <section class="cards" aria-label="Root causes">
          <Paged
            items={troubles}
            first={20}
            draw={(trouble): VNode => <CauseCard key={trouble.key} trouble={trouble} />}
          />
        </section>
      )}
      {others.map(({ title, those }) => (
        <section key={title}>
          <h2>{title}</h2>
          <div class="card">
            <Rows summaries={those} first={20} />
          </div>
        </section>
      ))}
    </>
  );
}
