import type { VNode } from 'preact';
import type { Summary } from '../../wire/served.ts';
import { ObjectLink } from './link.tsx';
import { Name, Where } from './names.tsx';
import { Paged } from './paged.tsx';
import { StatusIcon } from './status.tsx';
import { Countdown, Elapsed } from './time.tsx';

function rowMessage({ lastKnown, ignored, causes, waitsFor, message }: Summary): string {
  if (lastKnown) return `Last seen ${lastKnown}`;
  return `${ignored ? 'Ignored: ' : ''}${causes?.[0]?.message ?? waitsFor ?? message}`;
}

function Row({ summary }: { summary: Summary }): VNode {
  const { status, context, namespace, statusSince, deadline } = summary;
  return (
    <ObjectLink class="row" object={summary} context={context} isStop>
      <StatusIcon status={status} />
      <span class="who">
        <Name object={summary} /> <Where namespace={namespace} context={context} />
      </span>
      <span class="saying">{rowMessage(summary)}</span>
      <span class="when">
        {status === 'Progressing' ? (
          <Countdown time={deadline} context={context} />
        ) : (
          <Elapsed as="for" time={statusSince} context={context} />
        )}
      </span>
    </ObjectLink>
  );
}

export function Rows({ summaries, first }: { summaries: readonly Summary[]; first: number }): VNode {
  return (
    <div class="rows">
      <Paged items={summaries} first={first} draw={(summary): VNode => <Row key={summary.id} summary={summary} />} />
    </div>
  );
}
