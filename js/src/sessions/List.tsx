import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useVirtualRows, VirtualRows } from "../common/VirtualRows";
import { cursorAfter } from "../ledger/keys";
import { CauseCells, FindingCells, GroupCells, HitCells, SessionCells } from "./cells";
import { Heading } from "./Heading";
import { useLabels } from "./labels";
import { Pages } from "./pages";
import type { Frame, OpenCall, SessionLine } from "./protocol";
import type { Act, Line } from "./source";

// sessions.css has the same.
const [ROW_HEIGHT, HEADING_HEIGHT] = [30, 28];
const LINE_KEYS = ["Enter", " ", "p", "P", "ArrowLeft", "ArrowRight"];

interface Props {
  frame: Frame;
  act: Act;
  grid: RefObject<HTMLDivElement | null>;
  ticked: string[];
  onTick(line: SessionLine): void;
  onOpen(call: OpenCall): void;
}

/** The sessions with their groups and hits, or the causes of their findings. */
export function List({ frame, act, grid, ticked, onTick, onOpen }: Props) {
  const labels = useLabels();
  const { tab, query } = frame.controls;
  const order = JSON.stringify(frame.controls);
  const pages = useMemo(() => new Pages(), [order]);
  const [cursor, setCursor] = useState<number | null>(null);
  // Keys that were pressed on lines that had not come yet.
  const [early, setEarly] = useState<{ key: string; index: number }[]>([]);
  const rows = useVirtualRows(grid, {
    count: frame.lines,
    estimateSize: () => ROW_HEIGHT,
    scrollPaddingEnd: HEADING_HEIGHT,
  });
  const { startIndex: first, endIndex: last } = rows.calculateRange() ?? { startIndex: 0, endIndex: 0 };
  useLayoutEffect(() => {
    grid.current?.scrollTo({ top: 0 });
    setCursor(null);
    setEarly([]);
  }, [order]);
  // The bar of ticked sessions takes the room of the last row, which the keyboard may be on.
  useLayoutEffect(() => {
    if (grid.current?.matches(":focus-visible"))
      grid.current.querySelector("[data-cursor]")?.scrollIntoView({ block: "nearest" });
  }, [ticked.length > 0]);

  // One call at a time, so that a drag of the scrollbar asks only for where it has got to.
  const isAsking = useRef(false);
  const [, setAnswers] = useState(0);
  useEffect(() => {
    const span = !isAsking.current && pages.wanted(frame, first, last);
    if (!span) return;
    isAsking.current = true;
    void act("window", span).then((window) => {
      isAsking.current = false;
      pages.add(window ?? { revision: frame.revision, start: span.start, lines: [] });
      setAnswers((count) => count + 1);
    });
  });

  function choose(line: Line): void {
    if ("id" in line) void act("toggle", line.id);
    else {
      const searches = query !== "" && (line.type === "hit" || (line.type === "session" && line.hits > 0));
      onOpen({ sessions: [line.session], key: "key" in line ? line.key : null, searches });
    }
  }

  function pair({ session, passing }: SessionLine): void {
    if (passing !== null) onOpen({ sessions: [session, passing], key: null, searches: false });
  }

  function press(key: string, line: Line): void {
    if (line.type === "session" && key === " ") onTick(line);
    else if (line.type === "session" && key.toLowerCase() === "p") pair(line);
    else if (key === "Enter" || key === " ") choose(line);
    else if ("id" in line && key === (line.is_open ? "ArrowLeft" : "ArrowRight")) choose(line);
  }

  useEffect(() => {
    const [next, ...later] = early;
    const line = next && pages.line(frame, next.index);
    if (!line) return;
    setEarly(later);
    press(next.key, line);
  });

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== grid.current || event.altKey || event.ctrlKey || event.metaKey) return;
    const to = cursorAfter(event.key, cursor, [first, last + 1], frame.lines);
    if (to !== null) {
      setCursor(to);
      rows.scrollToIndex(to);
    } else if (cursor !== null && LINE_KEYS.includes(event.key)) {
      const line = pages.line(frame, cursor);
      if (line) press(event.key, line);
      else setEarly([...early, { key: event.key, index: cursor }]);
    } else return;
    event.preventDefault();
  }

  function cells(line: Line | undefined) {
    switch (line?.type) {
      case "session": {
        const isTicked = ticked.includes(line.session);
        return (
          <SessionCells
            line={line}
            frame={frame}
            isTicked={isTicked}
            onTick={() => onTick(line)}
            onPair={() => pair(line)}
          />
        );
      }
      case "group":
        return <GroupCells line={line} frame={frame} />;
      case "hit":
        return <HitCells line={line} frame={frame} />;
      case "cause":
        return <CauseCells line={line} frame={frame} />;
      case "finding":
        return <FindingCells line={line} frame={frame} />;
      default:
        return <div role="gridcell" class="sessions-blank" />;
    }
  }

  function rowOf(line: Line | undefined, index: number): VNode {
    return (
      <div
        id={`line-${index}`}
        class="sessions-line"
        role="row"
        aria-rowindex={index + 2}
        aria-busy={!line}
        aria-selected={line?.type === "session" ? ticked.includes(line.session) : undefined}
        data-type={line?.type}
        data-session={line && "session" in line ? line.session : undefined}
        data-key={line && "key" in line ? line.key : undefined}
        data-cursor={index === cursor || undefined}
        style={line?.type === "cause" ? { "--share": line.share } : undefined}
        onClick={({ target }) => {
          setCursor(index);
          if (line && !(target as Element).closest("button")) choose(line);
        }}
      >
        {cells(line)}
      </div>
    );
  }

  // Preact passes over a node that it has drawn before, so a scroll costs only the rows that it brings.
  const drawn = useMemo(() => new WeakMap<Line, VNode>(), [frame, ticked, cursor, onOpen]);
  const isInSight = cursor !== null && cursor >= first && cursor <= last && cursor < frame.lines;
  return (
    <div
      ref={grid}
      class="sessions-grid"
      role="grid"
      tabIndex={0}
      aria-label={labels[tab]}
      aria-rowcount={frame.lines + 1}
      aria-multiselectable={tab === "sessions"}
      aria-activedescendant={isInSight ? `line-${cursor}` : undefined}
      data-tab={tab}
      data-grouped={frame.controls.group_by}
      data-tasks={frame.tasks}
      data-searched={query !== "" || undefined}
      onKeyDown={onKeyDown}
    >
      <Heading frame={frame} onChange={(change) => act("update", { change })} />
      <VirtualRows rows={rows}>
        {(index) => {
          const line = pages.line(frame, index);
          const row = (line && drawn.get(line)) ?? rowOf(line, index);
          if (line) drawn.set(line, row);
          return row;
        }}
      </VirtualRows>
    </div>
  );
}
