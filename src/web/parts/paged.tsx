import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { currentPlace, notePlace } from '../place.ts';

const MORE = 100;

interface PagedProps<Item> {
  items: readonly Item[];
  first: number;
  /** A list with a name keeps its length across Reload and Back. */
  name?: string;
  /** Such an item is drawn however far down it is. */
  isPinned?(item: Item): boolean;
  draw(item: Item): VNode;
}

/** Draws only the first items, so that the page costs the same for any size of cluster. */
export function Paged<Item>({ items, first, name, isPinned, draw }: PagedProps<Item>): VNode {
  const [own, setOwn] = useState({ most: first });
  const most = name === undefined ? own.most : (currentPlace().shown?.[name] ?? first);
  const isBeyond = isPinned !== undefined && !items.slice(0, most).some(isPinned);
  const pinned = isBeyond ? items.find(isPinned) : undefined;
  const hidden = items.length - most - Number(pinned !== undefined);
  const showMore = (): void => {
    if (name !== undefined) notePlace({ shown: { ...currentPlace().shown, [name]: most + MORE } });
    setOwn({ most: most + MORE });
  };
  return (
    <>
      {items.slice(0, most).map(draw)}
      {hidden > 0 && (
        <button type="button" class="more" onClick={showMore}>
          Show {hidden > MORE ? `${MORE} of ` : ''}
          {hidden.toLocaleString('en')} more
        </button>
      )}
      {pinned !== undefined && draw(pinned)}
    </>
  );
}
