import type { ComponentChildren, RefObject } from "preact";
import { useCallback, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { at } from "../common/lists";
import type { ModeProps } from "../common/modes";
import { useVirtualRows, VirtualRows } from "../common/VirtualRows";
import type { Touch } from "../source/protocol";
import { Entry, guessedHeight } from "./Entry";
import { FileName } from "./FileName";
import type { File } from "./files";
import { useChangesLabels } from "./labels";
import { idOf, useDiffs } from "./useDiffs";

const HEADING_PX = 34;

/** A file, or one call's diff of it. */
export interface Spot {
  path: string;
  key?: string | null | undefined;
}

interface Item {
  id: string;
  file: File;
  /** A file's heading has none. */
  touch?: Touch;
}

interface Props extends Pick<ModeProps, "source" | "frame" | "actions"> {
  files: File[];
  /** What to bring to the top. Each new object does so again. */
  aim: Spot;
  scroller: RefObject<HTMLElement | null>;
  onTop(spot: Spot): void;
  /** The heading that stays at the top, over each file's own. */
  children: ComponentChildren;
}

/** File after file, each with its diffs in order. */
export function Diffs({ source, frame, actions, files, aim, scroller, onTop, children }: Props) {
  const labels = useChangesLabels();
  const items = useMemo(
    () =>
      files.flatMap((file): Item[] => [
        { id: `file ${file.path}`, file },
        ...file.touches.map((touch) => ({ id: idOf(touch), file, touch })),
      ]),
    [files],
  );
  const rows = useVirtualRows(scroller, {
    count: items.length,
    estimateSize(index) {
      const { touch } = at(items, index);
      return touch ? guessedHeight(touch) : HEADING_PX;
    },
    getItemKey: useCallback((index: number) => at(items, index).id, [items]),
    overscan: 3,
    scrollPaddingStart: HEADING_PX,
  });
  const mounted = rows.getVirtualIndexes();
  const top = rows.range?.startIndex ?? -1;
  const nearest = mounted.toSorted((a, b) => Number(a < top) - Number(b < top));
  const diffs = useDiffs(
    source,
    nearest.flatMap((index) => at(items, index).touch ?? []),
  );

  // An edit may come or go anywhere above what is being read.
  const anchor = useRef({ id: "", cut: 0 });
  const startOf = (index: number) => rows.measurementsCache[index]?.start ?? 0;
  useLayoutEffect(() => {
    const index = items.findIndex(({ id }) => id === anchor.current.id);
    if (index !== top) rows.scrollToOffset(index < 0 ? 0 : startOf(index) + anchor.current.cut);
  }, [items]);
  useLayoutEffect(() => {
    anchor.current = { id: items[top]?.id ?? "", cut: (rows.scrollOffset ?? 0) - startOf(top) };
  });

  useLayoutEffect(() => {
    const heading = items.findIndex(({ file }) => file.path === aim.path);
    const own = aim.key
      ? items.findIndex(({ file, touch }) => file.path === aim.path && touch?.key === aim.key)
      : -1;
    // A diff whose link was just used stays where it is.
    if (heading < 0 || scroller.current?.querySelector(`[data-index="${own}"]:focus-within`)) return;
    rows.scrollToIndex(Math.max(own, heading + 1), { align: "start" });
  }, [aim, top >= 0]);

  useLayoutEffect(() => {
    const { file, touch } = items[top] ?? {};
    if (file) onTop({ path: file.path, key: (touch ?? file.touches[0])?.key });
  }, [items[top]?.id]);

  function entry(touch: Touch) {
    const { diff, error } = diffs.of(touch) ?? {};
    return (
      <Entry touch={touch} diff={diff} frame={frame} onOpen={actions.open}>
        {error ? (
          <p class="changes-foot" role="alert">
            {error}{" "}
            <button type="button" class="link" onClick={() => diffs.retry(touch)}>
              {labels.retry}
            </button>
          </p>
        ) : (
          diff?.hunks?.clipped && (
            <button type="button" class="changes-foot link" onClick={() => diffs.showAll(touch, diff)}>
              {labels.showAll}
            </button>
          )
        )}
      </Entry>
    );
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={scroller} class="changes-diffs" aria-label={labels.diffs} tabIndex={0} data-scroller>
      {children}
      <VirtualRows rows={rows}>
        {(index) => {
          const { file, touch } = at(items, index);
          if (touch) {
            const ends =
              index === items.length - 1 ? "list" : touch === file.touches.at(-1) ? "file" : undefined;
            return <div data-ends={ends}>{entry(touch)}</div>;
          }
          return (
            <div class="changes-heading" aria-hidden={index === top}>
              <FileName file={file} />
            </div>
          );
        }}
      </VirtualRows>
    </section>
  );
}
