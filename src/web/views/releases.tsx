import type { VNode } from 'preact';
import type { Status } from '../../model/report.ts';
import { isHealthyOrSuspended, worstOf } from '../../model/status.ts';
import { count } from '../../model/wording.ts';
import type { ReleasePlan } from '../../wire/served.ts';
import { type ReleaseGroup, tally } from '../arrange.ts';
import { Link } from '../parts/link.tsx';
import { TOOLS, Where } from '../parts/names.tsx';
import { Paged } from '../parts/paged.tsx';
import { Rows } from '../parts/rows.tsx';
import { StatusBar, StatusIcon } from '../parts/status.tsx';
import { Elapsed } from '../parts/time.tsx';

/** The states of a plan and of its steps. */
const STATES = new Map<string, Status>([
  ['done', 'Healthy'],
  ['deployed', 'Healthy'],
  ['running', 'Progressing'],
  ['deleting', 'Progressing'],
  ['failed', 'Degraded'],
]);

function PlanSteps({ plan, isCurrent }: { plan: ReleasePlan; isCurrent: boolean }): VNode {
  return (
    <div class="plan">
      <p>
        Revision {plan.revision}, plan {plan.plan}: <b>{plan.status}</b>
        {plan.endedAt ? ' ' : ', started '}
        <Elapsed as="ago" time={plan.endedAt ?? plan.startedAt} context={plan.context} />
      </p>
      <ol>
        {plan.steps.map(({ phase, name, state }) => {
          const status = isCurrent ? STATES.get(state) : 'Unknown';
          return (
            <li key={`${phase}/${name}`} class={status} title={`${phase}: ${state}`}>
              {status ? <StatusIcon status={status} /> : <span class="pending" role="img" aria-label={state} />}
              {name}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function ReleaseCard({
  group: { id, context, release, members, plan },
  isCurrent,
}: {
  group: ReleaseGroup;
  isCurrent: boolean;
}): VNode {
  const counts = tally(members);
  const ofPlan = plan ? ([(isCurrent && STATES.get(plan.status)) || 'Unknown'] as const) : [];
  const unhealthy = members.filter(({ status, lastKnown }) => !isHealthyOrSuspended(lastKnown ?? status));
  return (
    <article class="card release">
      <Link class="release-head" to={{ view: 'objects', release: id }} isStop>
        <StatusIcon status={counts.size > 0 || plan ? worstOf([...counts.keys(), ...ofPlan]) : 'Unknown'} />
        <span class="who">
          <h3>{release.name}</h3> <Where namespace={release.namespace} context={context} />
        </span>
        <span class="tag">{TOOLS[release.tool]}</span>
        <StatusBar counts={counts} />
        <span class="when">{count(members.length, 'object')}</span>
      </Link>
      {plan && <PlanSteps plan={plan} isCurrent={isCurrent} />}
      {unhealthy.length > 0 && <Rows summaries={unhealthy} first={5} />}
    </article>
  );
}

export function Releases({ groups, isCurrent }: { groups: ReleaseGroup[]; isCurrent: boolean }): VNode {
  if (groups.length === 0) return <p class="empty">Nothing here was deployed by Helm, Argo CD or verdict apply.</p>;
  return (
    <section class="cards">
      <Paged
        items={groups}
        first={40}
        draw={(group): VNode => <ReleaseCard key={group.id} group={group} isCurrent={isCurrent} />}
      />
    </section>
  );
}
