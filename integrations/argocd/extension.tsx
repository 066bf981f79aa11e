// The file that Argo CD's page loads. https://argo-cd.readthedocs.io/en/stable/developer-guide/extensions/ui-extensions/
import { type ComponentType, h, render } from 'preact';
import { StatusItem } from './status-item.tsx';
import styles from './styles.css';
import { Flyout, Tab } from './why.tsx';

/** What is used of the page's own React, which is 16 up to Argo CD 3.4 and 19 after it. */
declare const React: {
  createElement(tag: string, props: object): unknown;
  useRef<Value>(first: Value): { current: Value };
  useEffect(effect: () => (() => void) | undefined, dependencies?: unknown[]): void;
};

declare const extensionsAPI: {
  registerResourceExtension(tab: unknown, group: string, kind: string, title: string, options: { icon: string }): void;
  registerStatusPanelExtension(item: unknown, title: string, id: string, flyout: unknown): void;
};

const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

/**
 * A React component that gives a view a shadow root to draw in. So the view shares its parts with Verdict's own page,
 * needs no one version of React, and neither takes styles from Argo CD nor gives it any.
 */
function hosted<Props extends object>(view: ComponentType<Props>, className?: string): (props: Props) => unknown {
  return function Verdict(props: Props): unknown {
    const ref = React.useRef<HTMLElement | null>(null);
    React.useEffect(() => {
      const host = ref.current as HTMLElement;
      const root = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
      root.adoptedStyleSheets = [sheet];
      return (): void => render(null, root);
    }, []);
    React.useEffect(() => {
      const host = ref.current as HTMLElement;
      host.style.colorScheme = host.closest('.theme-dark') ? 'dark' : 'light';
      render(h(view, props), host.shadowRoot as ShadowRoot);
      return undefined;
    });
    return React.createElement('div', { ref, className });
  };
}

// Only `**` matches the core group, which is empty. The Application's own tab is a resource tab too.
extensionsAPI.registerResourceExtension(hosted(Tab), '**', '*', 'Why?', { icon: 'fa fa-stethoscope' });
extensionsAPI.registerStatusPanelExtension(
  hosted(StatusItem, 'application-status-panel__item'),
  'Verdict',
  'verdict',
  hosted(Flyout),
);
