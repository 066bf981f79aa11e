/** How far down a list the user is. It lives in the history entry, so that Reload and Back keep it. */

import { useEffect, useLayoutEffect } from 'preact/hooks';

/** Browsers limit how often the history may be written. */
const NOTE_AFTER = 150;

export interface Place {
  scroll?: number;
  /** How many items each list draws, by its name. */
  shown?: Record<string, number>;
}

export const currentPlace = (): Place => history.state ?? {};

export function notePlace(changes: Place): void {
  history.replaceState({ ...currentPlace(), ...changes }, '');
}

/** The pane of the lists, unless the details hide it. */
export function visibleMain(): HTMLElement | undefined {
  const main = document.querySelector('main');
  return main?.checkVisibility() ? main : undefined;
}

export function noteScroll(): void {
  const main = visibleMain();
  if (main) notePlace({ scroll: main.scrollTop });
}

/** For a list that is drawn. It goes to the place of each new history entry. */
export function useKeptPlace(entry: unknown): void {
  useLayoutEffect(() => {
    const main = visibleMain();
    const { scroll } = currentPlace();
    const selected = main?.querySelector('a[data-stop][aria-current=true]');
    if (main && main.scrollTop !== scroll) main.scrollTop = scroll ?? 0;
    if (scroll === undefined || selected === document.activeElement) selected?.scrollIntoView({ block: 'nearest' });
  }, [entry]);
  useEffect(() => {
    const over = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const noteSoon = (): void => {
      clearTimeout(timer);
      timer = setTimeout(noteScroll, NOTE_AFTER);
    };
    document.querySelector('main')?.addEventListener('scroll', noteSoon, { signal: over.signal });
    addEventListener('beforeunload', noteScroll, { signal: over.signal });
    return (): void => over.abort();
  }, []);
}
