import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Ref } from '../../model/ref.ts';
import { go, hrefWith, type Place } from '../place.ts';
import { isSelected, SceneContext, selecting } from '../scene.ts';

interface LinkProps {
  to: Place;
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
  const scene = useContext(SceneContext);
  return <Link to={selecting(scene, context, object)} isCurrent={isSelected(scene, context, object)} {...rest} />;
}
