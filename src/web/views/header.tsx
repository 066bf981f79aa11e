import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { SourceState } from '../../wire/served.ts';
import type { ClientStore } from '../client-store.ts';
import { showingList } from '../keyboard.ts';
import { PageContext } from '../page-context.ts';
import { go } from '../url-state.ts';

const THEME = 'verdict-theme';

function ThemeButton(): VNode {
  const [theme, setTheme] = useState(() => localStorage.getItem(THEME));
  useLayoutEffect(() => {
    if (theme) document.documentElement.dataset.theme = theme;
  }, [theme]);
  const toggle = (): void => {
    const isDark = theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    localStorage.setItem(THEME, isDark ? 'light' : 'dark');
    setTheme(localStorage.getItem(THEME));
  };
  return (
    <button type="button" class="icon-button" aria-label="Switch between light and dark" onClick={toggle}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <path class="solid" d="M8 2a6 6 0 0 1 0 12z" />
      </svg>
    </button>
  );
}

function scopeOf(sources: SourceState[]): string {
  const [first] = sources;
  if (!first) return '';
  if (sources.length > 1) return `${sources.length} clusters`;
  return [first.context, first.namespace ?? 'all namespaces'].filter(Boolean).join(' / ');
}

function connectionBadge({ connection }: ClientStore, sources: SourceState[]): [tone: string, word: string] {
  const has = (wanted: SourceState['state']): boolean => sources.some(({ state }) => state === wanted);
  if (connection === 'lost') return ['Degraded', 'Offline'];
  if (has('stale')) return ['Degraded', 'Stale'];
  if (connection !== 'open' || has('loading')) return ['Progressing', 'Loading'];
  if (has('saved')) return ['Unknown', 'Saved'];
  return sources.some(({ trouble }) => trouble) ? ['Progressing', 'Partly stale'] : ['Healthy', 'Live'];
}

export function Header({ store }: { store: ClientStore }): VNode {
  const { urlState } = useContext(PageContext);
  const sources = [...store.contents.sources.values()];
  const [tone, word] = connectionBadge(store, sources);
  return (
    <header class="top">
      <a class="brand" href="./">
        <img src="icon.svg" alt="" />
        Verdict
      </a>
      <span class="scope">{scopeOf(sources)}</span>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search names, reasons, messages"
        value={urlState.q ?? ''}
        onInput={({ currentTarget }): void => go(showingList({ q: currentTarget.value }), 'replaceState')}
      />
      <span class={`pulse ${tone}`} role="status">
        {word}
      </span>
      <ThemeButton />
    </header>
  );
}
