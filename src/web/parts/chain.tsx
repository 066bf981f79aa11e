import type { VNode } from 'preact';
import { refKey } from '../../model/ref.ts';
import type { Verdict } from '../../model/report.ts';
import { buildOutline, type Row } from '../../report/outline.ts';
import { describeKinds } from '../../report/phrases.ts';
import { ObjectLink } from './link.tsx';
import { Name } from './names.tsx';
import { Paged } from './paged.tsx';
import { StatusIcon } from './status.tsx';

function Node({ row: { verdict, alike, isCause, children }, context }: { row: Row; context: string }): VNode {
  // The picture itself shows what a parent waits for.
  const message = children.length > 0 ? verdict.message.replace(/; waiting for \S+ \(\w+\)$/, '') : verdict.message;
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
  if (verdict.rule === 'presence') return <div class={classes}>{body}</div>;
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
