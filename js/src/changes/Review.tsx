import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { at } from "../common/lists";
import type { ModeProps } from "../common/modes";
import { Diffs, type Spot } from "./Diffs";
import { FileName } from "./FileName";
import { FileTree } from "./FileTree";
import type { File } from "./files";
import { useChangesLabels } from "./labels";
import { filesIn, treeOf } from "./tree";

// With more, a scrollbar could not reach each, so the list holds one file at a time.
const MOST_LISTED = 3000;

/** The tree, and beside it the diffs. Where there is room for only one, `data-open` says which. */
export function Review({ files, ...mode }: ModeProps & { files: File[] }) {
  const labels = useChangesLabels();
  const { place } = mode;
  const { selected } = mode.frame.controls;
  const tree = useMemo(() => treeOf(files), [files]);
  const ordered = useMemo(() => filesIn(tree), [tree]);
  const holding = (key: string | null) =>
    ordered.filter(({ touches }) => touches.some((each) => each.key === key));
  const ofSelected = useMemo(() => holding(selected), [ordered, selected]);

  const [aim, setAim] = useState((): Spot => {
    const key = ofSelected[0] ? selected : place.current;
    return { path: (holding(key)[0] ?? at(ordered, 0)).path, key };
  });
  const [path, setPath] = useState(aim.path);
  const [isOpen, setOpen] = useState(false);
  const index = useMemo(
    () =>
      Math.max(
        0,
        ordered.findIndex((each) => each.path === path),
      ),
    [ordered, path],
  );
  const file = at(ordered, index);
  const isLong = useMemo(
    () => ordered.reduce((sum, each) => sum + each.touches.length, 0) > MOST_LISTED,
    [ordered],
  );
  const listed = useMemo(() => (isLong ? [file] : ordered), [ordered, isLong && file]);

  const treeElement = useRef<HTMLDivElement>(null);
  const diffs = useRef<HTMLElement>(null);
  const focusNext = useRef<typeof diffs | null>(null);
  useLayoutEffect(() => {
    focusNext.current?.current?.focus({ preventScroll: true });
    focusNext.current = null;
  });

  useLayoutEffect(() => {
    if (!ofSelected[0]) return;
    go({ path: (ofSelected.includes(file) ? file : ofSelected[0]).path, key: selected });
    setOpen(true);
  }, [selected, ofSelected.length > 0]);

  function go(spot: Spot): void {
    setPath(spot.path);
    setAim(spot);
  }

  /** A hidden part can take the focus only after the render. */
  function enter(part: typeof diffs): void {
    if (isOpen === (part === diffs)) part.current?.focus({ preventScroll: true });
    else focusNext.current = part;
    setOpen(part === diffs);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Escape closes the inspector first.
    if (event.key !== "ArrowLeft" && (event.key !== "Escape" || selected !== null)) return;
    if (event.altKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    enter(treeElement);
  }

  const step = (by: number, label: string) => (
    <button
      type="button"
      class="button"
      title={label}
      aria-label={label}
      aria-disabled={!ordered[index + by]}
      onClick={() => go({ path: (ordered[index + by] ?? file).path })}
    >
      <Icon name={by < 0 ? "up" : "down"} />
    </button>
  );

  return (
    <div class="changes-review" data-open={isOpen || undefined}>
      <div class="changes-files" onFocusIn={() => setOpen(false)}>
        <FileTree
          tree={tree}
          chosen={file.path}
          scroller={treeElement}
          onChoose={(next, how) => {
            const isHidden = diffs.current && getComputedStyle(diffs.current).visibility === "hidden";
            if (how !== "enter" || next !== file.path) go({ path: next });
            if (how === "enter" || (how === "click" && isHidden)) enter(diffs);
          }}
        />
        <p class="changes-shell">{labels.shell}</p>
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of what it holds */}
      <div class="changes-file" onFocusIn={() => setOpen(true)} onKeyDown={onKeyDown}>
        <Diffs
          {...mode}
          files={listed}
          aim={aim}
          scroller={diffs}
          onTop={(spot) => {
            setPath(spot.path);
            // A mere look at this mode leaves the place of the others alone.
            if (isOpen || spot.path !== ordered[0]?.path) place.current = spot.key ?? null;
          }}
        >
          <div class="changes-heading changes-pinned">
            <button
              type="button"
              class="button changes-back"
              aria-label={labels.back}
              onClick={() => enter(treeElement)}
            >
              <Icon name="left" />
            </button>
            <FileName file={file} />
            {ordered.length > 1 && (
              <span class="changes-steps">
                {step(-1, labels.previous)}
                {step(1, labels.next)}
              </span>
            )}
          </div>
        </Diffs>
      </div>
    </div>
  );
}
