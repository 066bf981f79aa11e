import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { labelOf, refKey } from '../../model/ref.ts';
import type { Summary } from '../../wire/served.ts';
import { isSelected, PageContext, selecting } from '../page-context.ts';
import { isPlanOnly, releaseId } from '../releases.ts';
import { Link } from './link.tsx';
import { Name, Where, withoutWaiting } from './names.tsx';
import { Paged } from './paged.tsx';
import { StatusIcon } from './status.tsx';
import { Countdown, Elapsed } from './time.tsx';

/** Without its name, a database's crash would read as that of each app that waits for it. */
function causeMessage(summary: Summary): string | undefined {
  const [cause] = summary.causes ?? [];
  if (!cause) return undefined;
  const owner = cause.workload ?? cause;
  const isOwn = [owner, cause].some((ref) => refKey(ref) === refKey(summary));
  return isOwn ? cause.message : `${labelOf(owner)}: ${cause.message}`;
}

function rowMessage(summary: Summary): string {
  const { lastKnown, ignored, message } = summary;
  if (lastKnown) return `Last seen ${lastKnown}`;
  return `${ignored ? 'Ignored: ' : ''}${causeMessage(summary) ?? withoutWaiting(message)}`;
}

function Suspect({ summary }: { summary: Summary }): VNode | null {
  const { suspect, status } = summary;
  // Where the object is its own suspect, the row has said it all.
  if (!suspect || status !== 'Progressing' || refKey(suspect) === refKey(summary)) return null;
  return (
    <span class="suspect">
      <span class="tag Progressing">Suspect</span> <Name object={suspect} /> <span>{suspect.message}</span>
    </span>
  );
}

function Row({ summary }: { summary: Summary }): VNode {
  const page = useContext(PageContext);
  const { status, context, namespace, statusSince, deadline, release } = summary;
  const to =
    release && isPlanOnly(summary)
      ? { view: 'releases', release: releaseId(context, release) }
      : selecting(page, context, summary);
  const message = rowMessage(summary);
  return (
    <Link class="row" to={to} isCurrent={isSelected(page, context, summary)} isStop>
      <StatusIcon status={status} />
      <span class="who">
        <Name object={summary} /> <Where namespace={namespace} context={context} />
      </span>
      <span class="saying" title={message}>
        {message}
      </span>
      <span class="when">
        {status === 'Progressing' ? (
          <Countdown time={deadline} context={context} />
        ) : (
          <Elapsed as="for" time={statusSince} context={context} />
        )}
      </span>
      <Suspect summary={summary} />
    </Link>
  );
}

export function Rows({
  summaries,
  first,
  name,
}: {
  summaries: readonly Summary[];
  first: number;
  name: string;
}): VNode {
  const page = useContext(PageContext);
  return (
    <div class="rows">
      <Paged
        items={summaries}
        first={first}
        name={name}
        isPinned={(summary): boolean => isSelected(page, summary.context, summary)}
        draw={(summary): VNode => <Row key={summary.id} summary={summary} />}
      />
    </div>
  );
}
