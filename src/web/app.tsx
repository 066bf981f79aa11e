import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { SECOND } from '../model/time.ts';
import { worstFirst } from './arrange.ts';
import type { ClientStore } from './client-store.ts';
import { onKey } from './keyboard.ts';
import { PageContext } from './page-context.ts';
import { useUrlState } from './url-state.ts';
import { Banners } from './views/banners.tsx';
import { Content } from './views/content.tsx';
import { Details } from './views/details.tsx';
import { Header } from './views/header.tsx';
import { SignIn } from './views/sign-in.tsx';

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

export function App({ store }: { store: ClientStore }): VNode {
  const urlState = useUrlState();
  useRedraw(store);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return (): void => removeEventListener('keydown', onKey);
  }, []);
  const all = useMemo(() => worstFirst(store.summaries()), [store.version]);
  if (store.connection === 'locked') return <SignIn />;
  const sources = [...store.contents.sources.values()];
  const [first, other] = sources;
  const isListed = all.length > 0 || (first !== undefined && sources.every(({ context }) => store.isCurrent(context)));
  const page = {
    urlState,
    now: (context: string): number => store.now(context),
    isStale: (context: string): boolean => store.isStale(context),
    hasSeveralContexts: other !== undefined,
    onlyNamespace: other ? undefined : first?.namespace,
  };
  return (
    <PageContext.Provider value={page}>
      <Header store={store} />
      <Banners store={store} />
      <div class="panes">
        <main tabIndex={-1}>
          <div class="column">
            {isListed ? <Content store={store} all={all} /> : <p class="empty">Waiting for a full list…</p>}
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
