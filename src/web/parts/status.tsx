import type { VNode } from 'preact';
import type { Status } from '../../model/report.ts';
import { STATUSES } from '../../model/status.ts';

/** Each status has a shape as well as a colour. */
const SHAPES: Record<Status, string> = {
  Healthy: 'M4.8 8.3l2.2 2.2 4.2-4.8',
  Suspended: 'M6.2 5.3v5.4M9.8 5.3v5.4',
  Progressing: 'M8 4.4V8l2.4 1.6',
  Unknown: 'M6.1 6.1a1.95 1.95 0 1 1 2.7 1.9c-.5.3-.8.6-.8 1M8 11.7v.01',
  Missing: 'M4.8 8h6.4',
  Degraded: 'M5.5 5.5l5 5M10.5 5.5l-5 5',
};

export function StatusIcon({ status }: { status: Status }): VNode {
  return (
    <svg class={`status-icon ${status}`} viewBox="0 0 16 16" role="img" aria-label={status}>
      <circle cx="8" cy="8" r="8" />
      <path d={SHAPES[status]} />
    </svg>
  );
}

/** An advisory is no status, so its shape is no circle. */
export function AdvisoryIcon(): VNode {
  return (
    <svg class="status-icon Advisory" viewBox="0 0 16 16" role="img" aria-label="Advisory">
      <rect x="0.5" y="0.5" width="15" height="15" rx="4" />
      <path d="M8 4.4v4.2M8 11.6v.01" />
    </svg>
  );
}

/** Worst first. */
export function presentIn(counts: ReadonlyMap<Status, number>): Status[] {
  return STATUSES.toReversed().filter((status) => counts.has(status));
}

export function StatusBar({ counts }: { counts: ReadonlyMap<Status, number> }): VNode {
  return (
    <div class="status-bar" aria-hidden="true">
      {presentIn(counts).map((status) => (
        <span key={status} class={status} style={{ flexGrow: counts.get(status) }} />
      ))}
    </div>
  );
}
