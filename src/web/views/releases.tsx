import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { isHealthyOrSuspended } from '../../model/status.ts';
import { count } from '../../model/wording.ts';
import type { ReleasePlan } from '../../wire/served.ts';
import { tally } from '../arrange.ts';
import { isSelected, PageContext } from '../page-context.ts';
import { Link } from '../parts/link.tsx';
import { TOOLS, Where } from '../parts/names.tsx';
import { Paged } from '../parts/paged.tsx';
import { Rows } from '../parts/rows.tsx';
import { StatusBar, StatusIcon } from '../parts/status.tsx';
import { Elapsed } from '../parts/time.tsx';
import { isPlanOnly, isRelease, type ReleaseGroup } from '../releases.ts';
import { NO_FILTERS } from '../url-state.ts';

/** A step that is done says nothing of the present, so it gets no green tick. */
function StepMark({ state, isCurrent }: { state: string; isCurrent: boolean }): VNode {
  if (state === 'failed' || state === 'interrupted') return <StatusIcon status="Degraded" />;
  if (state === 'running') return <StatusIcon status={isCurrent ? 'Progressing' : 'Unknown'} />;
  return <span class={state === 'done' ? 'done' : 'pending'} role="img" aria-label={state} />;
}

function PlanSteps({ plan }: { plan: ReleasePlan }): VNode {
  const isCurrent = !useContext(PageContext).isStale(plan.context);
  const isUnderWay = plan.status === 'running' || plan.status === 'deleting';
  return (
    <div class="plan">
      <p>
        Revision {plan.revision}, plan {plan.plan}: <b>{plan.status}</b>
        {plan.endedAt ? ' ' : ', started '}
        <Elapsed as="ago" time={plan.endedAt ?? plan.startedAt} context={plan.context} />
      </p>
      <ol>
        {plan.steps.map(({ phase, name, state: recorded }) => {
          // The record keeps `running`, as that is where the next apply carries on.
          const state = recorded === 'running' && !isUnderWay ? 'interrupted' : recorded;
          return (
            <li key={`${phase}/${name}`} title={`${phase}: ${state}`}>
              <StepMark state={state} isCurrent={isCurrent} />
              {name}
              {state === 'interrupted' && <span class="kind">interrupted</span>}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function ReleaseCard({ group: { id, context, release, members, plan, status } }: { group: ReleaseGroup }): VNode {
  const objects = members.filter((member) => !isRelease(member));
  const unhealthy = members.filter(
    (member) => !isHealthyOrSuspended(member.lastKnown ?? member.status) && !isPlanOnly(member),
  );
  return (
    <article class="card release">
      <Link class="release-head" to={{ ...NO_FILTERS, view: 'objects', release: id }} isStop>
        <StatusIcon status={status ?? 'Unknown'} />
        <span class="who">
          <h3>{release.name}</h3> <Where namespace={release.namespace} context={context} />
        </span>
        <span class="tag">{TOOLS[release.tool]}</span>
        {status ? <StatusBar counts={tally(members)} /> : <span class="when">not judged</span>}
        <span class="when">{count(objects.length, 'object')}</span>
      </Link>
      {plan && <PlanSteps plan={plan} />}
      {unhealthy.length > 0 && <Rows summaries={unhealthy} first={5} name={id} />}
    </article>
  );
}

export function Releases({ groups, isFiltered }: { groups: ReleaseGroup[]; isFiltered: boolean }): VNode {
  const page = useContext(PageContext);
  if (groups.length === 0) {
    return (
      <p class="empty">
        {isFiltered
          ? 'No release matches these filters.'
          : 'No object here is marked as deployed by Helm, Argo CD or verdict apply.'}
      </p>
    );
  }
  return (
    <section class="cards">
      <Paged
        items={groups}
        first={40}
        name="releases"
        isPinned={({ members }): boolean => members.some((member) => isSelected(page, member.context, member))}
        draw={(group): VNode => <ReleaseCard key={group.id} group={group} />}
      />
    </section>
  );
}
