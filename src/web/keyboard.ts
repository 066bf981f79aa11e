import { visibleMain } from './place.ts';
import { go, NO_SELECTION, type UrlState } from './url-state.ts';

export const VIEWS = [
  { view: '', title: 'Needs attention' },
  { view: 'releases', title: 'Releases' },
  { view: 'objects', title: 'All objects' },
] as const;

export const KEYS = [
  [['/'], 'search'],
  [['j', 'k'], 'move'],
  [['Enter'], 'open'],
  [['d'], 'to details and back'],
  [['c'], 'copy the fix'],
  [['Esc'], 'close'],
  [['1', '2', '3'], 'views'],
] as const;

const SELECTED = 'main a[data-stop][aria-current=true]';

const find = (selector: string): HTMLElement | null => document.querySelector<HTMLElement>(selector);

/** On a narrow screen the details hide the list, so a change to the list closes them. */
export const showingList = (changes: UrlState): UrlState => (visibleMain() ? changes : { ...changes, ...NO_SELECTION });

function moveFocus(step: number): void {
  const stops = [...document.querySelectorAll<HTMLElement>('main a[data-stop]')];
  const index = stops.indexOf(document.activeElement as HTMLElement);
  const from = index >= 0 ? index : stops.findIndex((stop) => stop.ariaCurrent === 'true');
  stops[from < 0 ? 0 : from + step]?.focus();
}

function switchPane(): void {
  const details = find('aside');
  if (details?.contains(document.activeElement)) (find(SELECTED) ?? find('main'))?.focus();
  else details?.focus();
}

/** That of the card with the focus, or else of the details, or else the first on the page. */
function copyFix(): void {
  const holder = document.activeElement?.closest('article.cause') ?? find('aside') ?? find('article.cause');
  const steps = [...(holder?.querySelectorAll('.step') ?? [])];
  const step = steps.find((each) => each.querySelector('code')) ?? steps[0];
  const button = step?.querySelector('button');
  step?.scrollIntoView({ block: 'nearest' });
  // A step that destroys something takes a second key, with its warning in view.
  if (step?.classList.contains('is-destructive')) button?.focus();
  else button?.click();
}

function closeDetails(): void {
  if (!find('aside')) return;
  const selected = find(SELECTED);
  go(NO_SELECTION);
  // On a narrow screen the list is hidden until the details have gone.
  requestAnimationFrame(() => (selected?.isConnected ? selected : find('main'))?.focus());
}

const ACTIONS = new Map<string, () => void>([
  ['/', (): void => find('input[type=search]')?.focus()],
  ['j', (): void => moveFocus(1)],
  ['k', (): void => moveFocus(-1)],
  ['d', switchPane],
  ['c', copyFix],
  ['Escape', closeDetails],
  ...VIEWS.map(({ view }, index): [string, () => void] => [String(index + 1), (): void => go(showingList({ view }))]),
]);

export function onKey(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey) return;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (key === 'Escape') target.blur();
    if (key === 'ArrowDown' && target.type === 'search') moveFocus(1);
    return;
  }
  // The panes scroll and the page does not, so these keys need the focus in one.
  if (/^(Page|Arrow)(Up|Down)$|^(Home|End)$/.test(key) && !document.activeElement?.closest('main, aside, details'))
    (visibleMain() ?? find('aside'))?.focus();
  const action = ACTIONS.get(key);
  if (!action) return;
  action();
  event.preventDefault();
}
