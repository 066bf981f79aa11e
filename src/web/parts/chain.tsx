import type { VNode } from 'preact';
import { refKey } from '../../model/ref.ts';
import type { Verdict } from '../../model/report.ts';
import { buildOutline, type Row } from '../../report/outline.ts';
import { describeKinds } from '../../report/phrases.ts';
import { isRelease } from '../releases.ts';
import { ObjectLink } from './link.tsx';
import { Name, withoutWaiting } from './names.tsx';
import { Paged } from './paged.tsx';
import { StatusIcon } from './status.tsx';

function Node({ row: { verdict, alike, isCause, children }, context }: { row: Row; context: string }): VNode {
  const message = children.length > 0 ? withoutWaiting(verdict.message) : verdict.message;
  const body = (
    <>
      <StatusIcon status={verdict.status} />
      <span class="who">
        <Name object={verdict} />
        {alike > 0 && <span class="alike"> and {alike} more like it</span>}
      </span>
      {isCause && <span class="tag">Root cause</span>}
      {verdict.ignored && <span class="tag">Ignored</span>}
      <span class="saying">{[message, ...(verdict.notes ?? [])].join('. ')}</span>
    </>
  );
  const classes = `node ${verdict.status}${isCause ? ' is-cause' : ''}`;
  const hasNoDetails = verdict.rule === 'presence' || (isRelease(verdict) && verdict.kind === 'Step');
  if (hasNoDetails) return <div class={classes}>{body}</div>;
  return (
    <ObjectLink class={classes} object={verdict} context={context}>
      {body}
    </ObjectLink>
  );
}

function Branch({ row, context }: { row: Row; context: string }): VNode {
  const { children, folded } = row;
  return (
    <div class="branch">
      <Node row={row} context={context} />
      {children.length + folded.length > 0 && (
        <div class="branches">
          <Paged
            items={children}
            first={6}
            draw={(child): VNode => <Branch key={refKey(child.verdict)} row={child} context={context} />}
          />
          {folded.length > 0 && (
            <div class="branch">
              <div class="node is-folded">
                <StatusIcon status="Healthy" />
                {describeKinds(folded)}
              </div>
            </div>
          )}
        </div>
      )}
    </div>
  );
}

/** An object and what it rests on, down to the cause. Under a failure, what is healthy is folded away. */
export function Chain({ verdict, context }: { verdict: Verdict; context: string }): VNode {
  const rows = buildOutline({ resources: [verdict], now: '' }, verdict.status === 'Healthy').sections.flatMap(
    ({ rows }) => rows,
  );
  return (
    <div class="chain">
      {rows.map((row) => (
        <Branch key={refKey(row.verdict)} row={row} context={context} />
      ))}
    </div>
  );
}
