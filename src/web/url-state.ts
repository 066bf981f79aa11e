import { useEffect, useState } from 'preact/hooks';
import { currentPlace, noteScroll } from './place.ts';

const PARAMETERS = ['view', 'q', 'status', 'namespace', 'kind', 'context', 'release', 'object', 'of'] as const;

/** All that the user has chosen. It lives in the URL. `object` is the selected key, and `of` its context. */
export type UrlState = Partial<Record<(typeof PARAMETERS)[number], string>>;

export const NO_FILTERS: UrlState = { q: '', status: '', namespace: '', kind: '', context: '', release: '' };
export const NO_SELECTION: UrlState = { object: '', of: '' };

function currentUrlState(): UrlState {
  const parameters = new URLSearchParams(location.search);
  return Object.fromEntries(PARAMETERS.map((name) => [name, parameters.get(name) || undefined]));
}

/** The address of the current page with some changes. An empty value clears a choice. */
export function hrefWith(changes: UrlState): string {
  const chosen = Object.entries({ ...currentUrlState(), ...changes }).filter(([, value]) => value);
  return `?${new URLSearchParams(chosen).toString().replaceAll('%2F', '/')}`;
}

export function go(changes: UrlState, how: 'pushState' | 'replaceState' = 'pushState'): void {
  noteScroll();
  const keepsList = Object.keys(changes).every((name) => Object.hasOwn(NO_SELECTION, name));
  history[how](keepsList ? currentPlace() : null, '', hrefWith(changes));
  dispatchEvent(new PopStateEvent('popstate'));
}

export function useUrlState(): UrlState {
  const [urlState, setUrlState] = useState(currentUrlState);
  useEffect(() => {
    const update = (): void => setUrlState(currentUrlState());
    addEventListener('popstate', update);
    return (): void => removeEventListener('popstate', update);
  }, []);
  return urlState;
}
