import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { SECOND } from '../model/time.ts';
import { byRelease, inScope, worstFirst } from './arrange.ts';
import type { ClientStore } from './client-store.ts';
import { onKey } from './keyboard.ts';
import { PageContext } from './page-context.ts';
import { NO_FILTERS, type UrlState, useUrlState } from './url-state.ts';
import { Attention } from './views/attention.tsx';
import { Banners } from './views/banners.tsx';
import { Details } from './views/details.tsx';
import { Header } from './views/header.tsx';
import { Objects } from './views/objects.tsx';
import { Overview } from './views/overview.tsx';
import { Releases } from './views/releases.tsx';
import { SignIn } from './views/sign-in.tsx';
import { Toolbar } from './views/toolbar.tsx';

/** However fast the cluster changes, the page is drawn no more often than this. */
const DRAW_EVERY = 200;

/** Draws again when the mirror has changed, and each second for the clocks. */
function useRedraw(mirror: ClientStore): void {
  const [, setMark] = useState('');
  useEffect(() => {
    const timer = setInterval(() => setMark(`${mirror.version}/${Math.floor(Date.now() / SECOND)}`), DRAW_EVERY);
    return (): void => clearInterval(timer);
  }, [mirror]);
}

function Content({ mirror, place }: { mirror: ClientStore; place: UrlState }): VNode {
  const all = useMemo(() => worstFirst(mirror.summaries()), [mirror.version]);
  const scope = useMemo(() => inScope(all, place), [all, place]);
  const shown = place.status ? scope.filter(({ status }) => status === place.status) : scope;
  const isFiltered = Object.keys(NO_FILTERS).some((name) => place[name as keyof UrlState]);
  const sources = [...mirror.contents.sources.values()].filter(({ context }) => (place.context ?? context) === context);
  const isCurrent =
    mirror.connection === 'open' && sources.every(({ state, trouble }) => state !== 'loading' && !trouble);
  if (all.length === 0 && !isCurrent) return <p class="empty">Waiting for a full list…</p>;
  const views: Record<string, () => VNode> = {
    objects: (): VNode => <Objects summaries={shown} />,
    releases: (): VNode => (
      <Releases groups={byRelease(shown, mirror.contents.plans.values(), !isFiltered)} isCurrent={isCurrent} />
    ),
  };
  const view = Object.hasOwn(views, place.view ?? '') ? views[place.view ?? ''] : undefined;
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

export function App({ mirror }: { mirror: ClientStore }): VNode {
  const place = useUrlState();
  useRedraw(mirror);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return (): void => removeEventListener('keydown', onKey);
  }, []);
  if (mirror.connection === 'locked') return <SignIn />;
  const [first, other] = mirror.contents.sources.values();
  const scene = {
    place,
    now: (context: string): number => mirror.now(context),
    hasSeveralContexts: other !== undefined,
    onlyNamespace: other ? undefined : first?.namespace,
  };
  return (
    <PageContext.Provider value={scene}>
      <Header mirror={mirror} />
      <Banners mirror={mirror} />
      <div class="panes">
        <main>
          <div class="column">
            <Content mirror={mirror} place={place} />
          </div>
        </main>
        {place.object && (
          <Details key={`${place.of}/${place.object}`} mirror={mirror} object={place.object} context={place.of} />
        )}
      </div>
    </PageContext.Provider>
  );
}
