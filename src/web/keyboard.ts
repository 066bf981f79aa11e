import { go, NO_SELECTION } from './url-state.ts';

export const VIEWS = [
  { view: '', title: 'Needs attention' },
  { view: 'releases', title: 'Releases' },
  { view: 'objects', title: 'All objects' },
] as const;

function moveFocus(step: number): void {
  const stops = [...document.querySelectorAll<HTMLElement>('main a[data-stop]')];
  const index = stops.indexOf(document.activeElement as HTMLElement);
  const from = index >= 0 ? index : stops.findIndex((stop) => stop.ariaCurrent === 'true');
  stops[from < 0 ? 0 : from + step]?.focus();
}

export function onKey(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey) return;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (key === 'Escape') target.blur();
    if (key === 'ArrowDown' && target.type === 'search') moveFocus(1);
    return;
  }
  const view = /^\d$/.test(key) ? VIEWS[Number(key) - 1]?.view : undefined;
  if (view !== undefined) go({ view });
  else if (key === '/') document.querySelector<HTMLElement>('input[type=search]')?.focus();
  else if (key === 'j' || key === 'k') moveFocus(key === 'j' ? 1 : -1);
  else if (key === 'Escape' && document.querySelector('aside')) {
    const selected = document.querySelector<HTMLElement>('main a[data-stop][aria-current=true]');
    go(NO_SELECTION);
    // On a narrow screen the list is hidden until the details have gone.
    requestAnimationFrame(() => selected?.focus());
  } else return;
  event.preventDefault();
}
