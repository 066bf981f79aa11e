import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { refKey } from '../../model/ref.ts';
import type { Summary } from '../../wire/served.ts';
import type { Trouble } from '../arrange.ts';
import type { OutageTree } from '../outage-tree.ts';
import { isSelected, PageContext } from '../page-context.ts';
import { Change, splitSteps } from '../parts/change.tsx';
import { Evidence } from '../parts/evidence.tsx';
import { ObjectLink } from '../parts/link.tsx';
import { Name, Where } from '../parts/names.tsx';
import { OutageMap } from '../parts/outage-map.tsx';
import { Paged } from '../parts/paged.tsx';
import { AdvisoryIcon, StatusIcon } from '../parts/status.tsx';
import { Steps } from '../parts/steps.tsx';
import { Elapsed } from '../parts/time.tsx';

function Victims({ victims, trouble: { key, cause } }: { victims: Summary[]; trouble: Trouble }): VNode {
  const page = useContext(PageContext);
  return (
    <dd class="blocked">
      <Paged
        items={victims}
        first={8}
        name={key}
        isPinned={(summary): boolean => isSelected(page, summary.context, summary)}
        draw={(summary): VNode => (
          <ObjectLink key={summary.id} class="chip" object={summary} context={summary.context} isStop>
            <Name object={summary} />
            {summary.namespace !== cause.namespace && <Where namespace={summary.namespace} context="" />}
          </ObjectLink>
        )}
      />
    </dd>
  );
}

interface CauseCardProps {
  trouble: Trouble;
  tree?: OutageTree;
  isAdvisory?: boolean;
}

export function CauseCard({ trouble, tree, isAdvisory }: CauseCardProps): VNode {
  const { cause, sharesFix } = trouble;
  const blocked = [...trouble.blocked.keys()];
  const { context, lastKnown, status } = blocked.find((summary) => !summary.lastKnown) ?? (blocked[0] as Summary);
  const [since] = blocked.map(({ statusSince }) => statusSince).sort();
  const victims = blocked.filter((summary) => !tree?.keys.has(refKey(summary)));
  const { fix } = splitSteps(cause);
  // Two crashes may differ in nothing but their logs. The details have the rest of the evidence.
  const logged = cause.evidence.filter((line) => line.startsWith('Log')).slice(-2);
  const blocks = tree ? 'Also' : 'Blocks';
  return (
    <article class={`card cause${isAdvisory ? ' is-advisory' : ''}${lastKnown ? ' is-stale' : ''}`}>
      {isAdvisory ? <AdvisoryIcon /> : <StatusIcon status={status} />}
      <h3>{cause.message}</h3>
      <span class="when">
        {lastKnown ? 'as last seen' : !isAdvisory && <Elapsed as="for" time={since} context={context} />}
      </span>
      <p class="about">
        <span class={`tag ${isAdvisory ? 'Advisory' : status}`}>{cause.diagnosis ?? cause.reason}</span>
        <Name object={cause} />
        <Where namespace={cause.namespace} context={context} />
      </p>
      {logged.length > 0 && <Evidence lines={logged} />}
      <dl>
        {tree && (
          <>
            <dt class="beside-map">Blocks</dt>
            <dd>
              <OutageMap end={tree.cause} cause={cause} context={context} />
            </dd>
          </>
        )}
        {victims.length > 0 && (
          <>
            <dt>{isAdvisory ? 'Affects' : blocks}</dt>
            <Victims victims={victims} trouble={trouble} />
          </>
        )}
        {fix.length > 0 && (
          <>
            <dt>Fix</dt>
            <dd>
              <Steps steps={fix} />
              {!sharesFix && <p class="remark">That is the fix for the first. Open another to see its own.</p>}
            </dd>
          </>
        )}
        {cause.change && (
          <>
            <dt>Changed</dt>
            <dd>
              <Change cause={cause} context={context} />
            </dd>
          </>
        )}
      </dl>
    </article>
  );
}
