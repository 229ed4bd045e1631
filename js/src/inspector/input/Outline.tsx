import type { RefObject } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { formatCount } from "../../common/format";
import { withoutMarkdown } from "../../common/prose";
import { bandsOf, type Contents, nameOf, partOf } from "./entries";
import { useInputLabels } from "./labels";
import { PartLabel } from "./PartLabel";
import { type ListHandle, VirtualList } from "./VirtualList";

const ROW_PX = 24;
const MOST_BANDS = 80;
const PAGE_ROWS = 10;

interface Props {
  contents: Contents;
  current: number;
  onJump(index: number): void;
}

interface OutlineProps extends Props {
  handle: RefObject<ListHandle | null>;
  /** A choice was made, as opposed to a step on the way to one. */
  onDone(): void;
}

/** One line for each entry. It is one stop for Tab, and the arrow keys move within it. */
export function Outline({ contents, current, handle, onJump, onDone }: OutlineProps) {
  const labels = useInputLabels();
  const { entries, difference } = contents;
  useLayoutEffect(() => handle.current?.reveal(current), [current]);

  function onKeyDown(event: KeyboardEvent) {
    const { length } = entries;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE_ROWS, PageDown: PAGE_ROWS };
    const step = { ...steps, Home: -length, End: length }[event.key];
    if (step !== undefined) onJump(Math.max(0, Math.min(current + step, length - 1)));
    else if (event.key === "Enter") onDone();
    else return;
    event.preventDefault();
  }

  function row(index: number) {
    const entry = entries[index];
    if (!entry) return null;
    const message = entry.type === "message" ? entry : null;
    return (
      <button
        type="button"
        class="input-row"
        tabIndex={-1}
        data-part={partOf(entry)}
        data-differs={index === difference || undefined}
        aria-current={index === current}
        onClick={() => {
          // The row may be scrolled away, and the arrow keys belong to the list.
          handle.current?.focus();
          onJump(index);
          onDone();
        }}
      >
        <i class="input-swatch" />
        <PartLabel entry={entry} />
        {message && !nameOf(entry) && (
          <span class="inspector-cut muted">{withoutMarkdown(message.part.preview)}</span>
        )}
        {message?.part.is_new && (
          <span class="input-dot" role="img" aria-label={labels.isNew} title={labels.isNew} />
        )}
        {message && <span class="input-number">{formatCount(message.index + 1)}</span>}
      </button>
    );
  }

  return (
    <VirtualList
      class="input-outline"
      label={labels.outline}
      count={entries.length}
      start={current}
      handle={handle}
      estimate={() => ROW_PX}
      onKeyDown={onKeyDown}
    >
      {row}
    </VirtualList>
  );
}

/** The whole input as a strip of colours, for the pointer. The outline does the same for the keyboard. */
export function Rail({ contents: { entries }, current, onJump }: Props) {
  const { length } = entries;
  const bands = useMemo(
    () =>
      bandsOf(entries, MOST_BANDS).map((band) => (
        <i data-part={band.part} style={{ flex: `${band.length}` }} />
      )),
    [entries],
  );

  function jumpTo(event: PointerEvent) {
    const { top, height } = (event.currentTarget as Element).getBoundingClientRect();
    onJump(Math.max(0, Math.min(Math.floor(((event.clientY - top) / height) * length), length - 1)));
  }

  return (
    <div
      class="input-rail"
      aria-hidden="true"
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        jumpTo(event);
      }}
      onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && jumpTo(event)}
    >
      {bands}
      <span style={{ top: `${(100 * (current + 0.5)) / length}%` }} />
    </div>
  );
}
