import type { VNode } from 'preact';
import { refKey } from '../../src/model/ref.ts';
import type { Report } from '../../src/model/report.ts';
import { buildOutline, type Row } from '../../src/report/outline.ts';
import { describeKinds } from '../../src/report/phrases.ts';
import { StatusIcon } from '../../src/web/parts/status.tsx';

const MOST_CHILDREN = 20;

function Branch({ row: { verdict, alike, children, folded }, blamed }: { row: Row; blamed: Set<string> }): VNode {
  // The picture itself shows what a parent waits for.
  const message = children.length > 0 ? verdict.message.replace(/; waiting for \S+ \(\w+\)$/, '') : verdict.message;
  const isCause = blamed.has(refKey(verdict));
  const left = children.length - MOST_CHILDREN;
  return (
    <li>
      <div class={`node ${verdict.status}${isCause ? ' is-cause' : ''}`}>
        <StatusIcon status={verdict.status} />
        <span>
          <span class="name">
            <span class="quiet">{verdict.kind}/</span>
            {verdict.name}
          </span>
          {alike > 0 && <span class="quiet"> and {alike} more like it</span>}
          {isCause && <span class="tag">{verdict.status === 'Progressing' ? 'Suspect' : 'Cause'}</span>}
          {verdict.ignored && <span class="tag">Ignored</span>}
          <span class="saying">{message}</span>
        </span>
      </div>
      {children.length + folded.length > 0 && (
        <ul>
          {children.slice(0, MOST_CHILDREN).map((child) => (
            <Branch key={refKey(child.verdict)} row={child} blamed={blamed} />
          ))}
          {left > 0 && (
            <li>
              <div class="node quiet">and {left} more</div>
            </li>
          )}
          {folded.length > 0 && (
            <li>
              <div class="node quiet">
                <StatusIcon status="Healthy" />
                {describeKinds(folded)}
              </div>
            </li>
          )}
        </ul>
      )}
    </li>
  );
}

/** An object and what it rests on, down to the cause. Under a failure, what is healthy is folded away. */
export function Chain({ report }: { report: Report }): VNode {
  const rows = buildOutline(report, report.status === 'Healthy').sections.flatMap(({ rows }) => rows);
  const blamed = new Set(report.causes.filter(({ severity }) => severity !== 'advisory').map(refKey));
  return (
    <ul class="chain">
      {rows.map((row) => (
        <Branch key={refKey(row.verdict)} row={row} blamed={blamed} />
      ))}
    </ul>
  );
}
