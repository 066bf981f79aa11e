import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { formatDuration, SECOND, timeOf } from '../../model/time.ts';
import { PageContext } from '../page-context.ts';

interface TimeProps {
  time: string | null | undefined;
  context: string;
}

/** `for 3m20s` or `3m20s ago`. */
export function Elapsed({ time, context, as }: TimeProps & { as: 'for' | 'ago' }): VNode | null {
  const { now } = useContext(PageContext);
  if (!time) return null;
  const elapsed = now(context) - (timeOf(time) ?? NaN);
  const words = as === 'for' ? `for ${formatDuration(elapsed)}` : `${formatDuration(elapsed)} ago`;
  const justNow = as === 'for' ? '' : 'just now';
  return (
    <time dateTime={time} title={time}>
      {elapsed >= SECOND ? words : justNow}
    </time>
  );
}

export function Countdown({ time, context }: TimeProps): VNode {
  const { now } = useContext(PageContext);
  if (!time) return <span class="countdown">no deadline</span>;
  return (
    <time class="countdown" dateTime={time} title={`Degraded at ${time}, unless it makes progress`}>
      {formatDuration((timeOf(time) ?? 0) - now(context))} left
    </time>
  );
}
