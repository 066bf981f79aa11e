import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { SECOND } from '../model/time.ts';
import type { Summary } from '../wire/served.ts';
import { byRelease, inScope, worstFirst } from './arrange.ts';
import type { ClientStore } from './client-store.ts';
import { onKey } from './keyboard.ts';
import { PageContext } from './page-context.ts';
import { Rows } from './parts/rows.tsx';
import { NO_FILTERS, type UrlState, useUrlState } from './url-state.ts';
import { Attention } from './views/attention.tsx';
import { Banners } from './views/banners.tsx';
import { Details } from './views/details.tsx';
import { Header } from './views/header.tsx';
import { Overview } from './views/overview.tsx';
import { Releases } from './views/releases.tsx';
import { SignIn } from './views/sign-in.tsx';
import { Toolbar } from './views/toolbar.tsx';

/** However fast the cluster changes, the page is drawn no more often than this. */
const DRAW_EVERY = 200;

/** Draws again when the store has changed, and each second for the clocks. */
function useRedraw(store: ClientStore): void {
  const [, setMark] = useState('');
  useEffect(() => {
    const timer = setInterval(() => setMark(`${store.version}/${Math.floor(Date.now() / SECOND)}`), DRAW_EVERY);
    return (): void => clearInterval(timer);
  }, [store]);
}

function Objects({ summaries }: { summaries: Summary[] }): VNode {
  if (summaries.length === 0) return <p class="empty">No objects.</p>;
  return (
    <div class="card">
      <Rows summaries={summaries} first={100} />
    </div>
  );
}

function Content({ store, urlState }: { store: ClientStore; urlState: UrlState }): VNode {
  const all = useMemo(() => worstFirst(store.summaries()), [store.version]);
  const scope = useMemo(() => inScope(all, urlState), [all, urlState]);
  const shown = urlState.status ? scope.filter(({ status }) => status === urlState.status) : scope;
  const isFiltered = Object.keys(NO_FILTERS).some((name) => urlState[name as keyof UrlState]);
  const sources = [...store.contents.sources.values()].filter(
    ({ context }) => (urlState.context ?? context) === context,
  );
  const isCurrent =
    store.connection === 'open' && sources.every(({ state, trouble }) => state !== 'loading' && !trouble);
  if (all.length === 0 && !isCurrent) return <p class="empty">Waiting for a full list…</p>;
  const views: Record<string, () => VNode> = {
    objects: (): VNode => <Objects summaries={shown} />,
    releases: (): VNode => (
      <Releases groups={byRelease(shown, store.contents.plans.values(), !isFiltered)} isCurrent={isCurrent} />
    ),
  };
  const view = Object.hasOwn(views, urlState.view ?? '') ? views[urlState.view ?? ''] : undefined;
  return (
    <>
      <Overview
        summaries={scope}
        hasBlindSpots={sources.some(({ warnings }) => warnings.length > 0)}
        isCurrent={isCurrent}
        isFiltered={isFiltered}
      />
      <Toolbar all={all} isFiltered={isFiltered} />
      {view ? view() : <Attention summaries={shown} isCurrent={isCurrent} />}
      <footer>
        <span>
          <kbd>/</kbd> search
        </span>
        <span>
          <kbd>j</kbd> <kbd>k</kbd> move
        </span>
        <span>
          <kbd>Enter</kbd> open
        </span>
        <span>
          <kbd>Esc</kbd> close
        </span>
        <span>
          <kbd>1</kbd>–<kbd>3</kbd> views
        </span>
      </footer>
    </>
  );
}

export function App({ store }: { store: ClientStore }): VNode {
  const urlState = useUrlState();
  useRedraw(store);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return (): void => removeEventListener('keydown', onKey);
  }, []);
  if (store.connection === 'locked') return <SignIn />;
  const [first, other] = store.contents.sources.values();
  const page = {
    urlState,
    now: (context: string): number => store.now(context),
    hasSeveralContexts: other !== undefined,
    onlyNamespace: other ? undefined : first?.namespace,
  };
  return (
    <PageContext.Provider value={page}>
      <Header store={store} />
      <Banners store={store} />
      <div class="panes">
        <main>
          <div class="column">
            <Content store={store} urlState={urlState} />
          </div>
        </main>
        {urlState.object && (
          <Details
            key={`${urlState.of}/${urlState.object}`}
            store={store}
            object={urlState.object}
            context={urlState.of}
          />
        )}
      </div>
    </PageContext.Provider>
  );
}
