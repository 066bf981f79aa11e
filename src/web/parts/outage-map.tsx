import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { labelOf, refKey } from '../../model/ref.ts';
import type { Cause } from '../../model/report.ts';
import type { Hop } from '../outage-tree.ts';
import { ObjectLink } from './link.tsx';
import { Name } from './names.tsx';

/** With these the break lies behind the object that has to change: it sends traffic to nothing. */
const DEAD_ENDS = new Map([
  ['SelectorMatchesNothing', 'No pod'],
  ['NoEndpoints', 'No endpoint'],
  ['ServiceMissing', 'No such Service'],
  ['PortMissing', 'No such port'],
  ['PortMismatch', 'No such port'],
]);

/** Roughly, in pixels, from left to right. */
function widthOf({ ref: { kind, name }, sources }: Hop): number {
  const own = Math.min(190, 20 + Math.max(52, 6.2 * (kind.length + 1), 7.4 * name.length));
  return own + 25 + Math.max(0, ...sources.map(widthOf));
}

/** One stop, after all that leads to it. */
function Way({
  sources,
  isBroken,
  children,
}: {
  sources: VNode[];
  isBroken?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="way">
      {sources.length > 0 && <div class="sources">{sources}</div>}
      {sources.length > 0 && (
        <span
          class={isBroken ? 'link is-broken' : 'link'}
          role="img"
          aria-label={isBroken ? 'Broken link' : 'leads to'}
        />
      )}
      {children}
    </div>
  );
}

export function OutageMap({ end, cause, context }: { end: Hop; cause: Cause; context: string }): VNode {
  const deadEnd = DEAD_ENDS.get(cause.reason);
  const figure = useRef<HTMLElement>(null);
  const [room, setRoom] = useState(Infinity);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width || Infinity));
    if (figure.current) observer.observe(figure.current);
    return (): void => observer.disconnect();
  }, []);
  const fits = widthOf(end) + (deadEnd ? 150 : 15) <= room;
  const draw = (hop: Hop): VNode => (
    <Way key={refKey(hop.ref)} sources={hop.sources.map(draw)} isBroken={hop === end && !deadEnd}>
      <ObjectLink
        class={hop === end ? 'hop is-cause Degraded' : 'hop'}
        label={labelOf(hop.ref)}
        object={hop.ref}
        context={context}
        isStop
      >
        <Name object={hop.ref} />
      </ObjectLink>
    </Way>
  );
  return (
    <figure ref={figure} class={fits ? 'outage' : 'outage is-tall'} aria-label="The way to the cause">
      {deadEnd ? (
        <Way sources={[draw(end)]} isBroken>
          <span class="hop is-absent">{deadEnd}</span>
        </Way>
      ) : (
        draw(end)
      )}
    </figure>
  );
}
