import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Ref } from '../../model/ref.ts';
import { isSelected, PageContext, selecting } from '../page-context.ts';
import { go, hrefWith, type UrlState } from '../url-state.ts';

interface LinkProps {
  to: UrlState;
  class?: string;
  label?: string;
  isCurrent?: boolean;
  /** `j` and `k` stop here. */
  isStop?: boolean;
  children: ComponentChildren;
}

export function Link({ to, label, isCurrent, isStop, children, ...rest }: LinkProps): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a
      href={hrefWith(to)}
      class={rest.class}
      aria-label={label}
      aria-current={isCurrent || undefined}
      data-stop={isStop}
      onClick={follow}
    >
      {children}
    </a>
  );
}

export function ObjectLink({
  object,
  context,
  ...rest
}: { object: Ref; context: string } & Omit<LinkProps, 'to'>): VNode {
  const page = useContext(PageContext);
  return <Link to={selecting(page, context, object)} isCurrent={isSelected(page, context, object)} {...rest} />;
}
