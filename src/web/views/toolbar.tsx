import type { VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import type { Summary } from '../../wire/served.ts';
import { VIEWS } from '../keyboard.ts';
import { PageContext } from '../page-context.ts';
import { Link } from '../parts/link.tsx';
import { go, NO_FILTERS } from '../url-state.ts';

function Choice({ field, all }: { field: 'context' | 'namespace' | 'kind'; all: Summary[] }): VNode | null {
  const chosen = useContext(PageContext).urlState[field];
  const values = useMemo(
    () => [...new Set(all.map((summary) => summary[field])).add(chosen)].filter(Boolean).sort(),
    [all, chosen],
  );
  if (values.length < 2 && !chosen) return null;
  return (
    <select
      aria-label={field}
      value={chosen ?? ''}
      onChange={({ currentTarget }): void => go({ [field]: currentTarget.value })}
    >
      <option value="">All {field}s</option>
      {values.map((value) => (
        <option key={value} value={value}>
          {value}
        </option>
      ))}
    </select>
  );
}

export function Toolbar({ all, isFiltered }: { all: Summary[]; isFiltered: boolean }): VNode {
  const { urlState } = useContext(PageContext);
  return (
    <div class="toolbar">
      <nav aria-label="Views">
        {VIEWS.map(({ view, title }) => (
          <Link key={view} to={{ view }} isCurrent={(urlState.view ?? '') === view}>
            {title}
          </Link>
        ))}
      </nav>
      <div class="filters">
        {isFiltered && (
          <Link to={NO_FILTERS}>
            {urlState.release ? `Release ${urlState.release.split('/')[2]}: clear` : 'Clear filters'}
          </Link>
        )}
        <Choice field="context" all={all} />
        <Choice field="namespace" all={all} />
        <Choice field="kind" all={all} />
      </div>
    </div>
  );
}
