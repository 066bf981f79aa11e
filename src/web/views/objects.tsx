import type { VNode } from 'preact';
import type { Summary } from '../../wire/served.ts';
import { Rows } from '../parts/rows.tsx';

export function Objects({ summaries }: { summaries: Summary[] }): VNode {
  if (summaries.length === 0) return <p class="empty">No objects.</p>;
  return (
    <div class="card">
      <Rows summaries={summaries} first={100} />
    </div>
  );
}
