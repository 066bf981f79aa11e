import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const MORE = 100;

/** Draws only the first items, so that the page costs the same for any size of cluster. */
export function Paged<Item>({
  items,
  first,
  draw,
}: {
  items: readonly Item[];
  first: number;
  draw(item: Item): VNode;
}): VNode {
  const [most, setMost] = useState(first);
  const hidden = items.length - most;
  return (
    <>
      {items.slice(0, most).map(draw)}
      {hidden > 0 && (
        <button type="button" class="more" onClick={(): void => setMost(most + MORE)}>
          Show {hidden > MORE ? `${MORE} of ` : ''}
          {hidden.toLocaleString('en')} more
        </button>
      )}
    </>
  );
}
