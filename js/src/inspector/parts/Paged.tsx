import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../../common/format";
import { useLabels } from "../labels";
import { Action } from "./Action";

const FIRST_PAGE = 100;
const LARGEST_PAGE = 1000;

interface Props<T> {
  items: T[];
  /** The index of an item that is shown wherever it is, such as a search hit. */
  also?: number;
  children(item: T, index: number): ComponentChildren;
}

/** The first items of a list of any length, and a button for more. */
export function Paged<T>({ items, also = -1, children }: Props<T>) {
  const labels = useLabels();
  const [count, setCount] = useState(FIRST_PAGE);
  const left = items.length - count;
  const next = Math.min(left, count, LARGEST_PAGE);
  return (
    <>
      {items.slice(0, count).map(children)}
      {left > 0 && (
        <Action class="link inspector-more" onClick={() => setCount(count + next)}>
          {labels.showMore(formatCount(next), formatCount(left))}
        </Action>
      )}
      {also >= count && children(items[also] as T, also)}
    </>
  );
}
