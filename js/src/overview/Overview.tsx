import { useId, useMemo, useRef, useState } from "preact/hooks";
import { at } from "../common/lists";
import type { Change, Range } from "../source/protocol";
import type { DataSource, Published } from "../source/source";
import { Announcement } from "./Announcement";
import { Axis } from "./Axis";
import { Controls, PassingButton } from "./Controls";
import { toDatasets } from "./datasets";
import { equalScale } from "./equalScale";
import { Grip } from "./Grip";
import { Hover } from "./Hover";
import { useLabels } from "./labels";
import { LEAST_HEIGHT } from "./layout";
import { AgentNames, LaneNames, Peaks } from "./Names";
import { Plot, type Point } from "./Plot";
import { Scrollbar } from "./Scrollbar";
import { SourceLegend } from "./SourceLegend";
import { type ScaleMode, timeScale } from "./scale";
import { buildScene, shapeAt } from "./scene";
import type { Stop } from "./stops";
import { useInSight } from "./useInSight";
import { useKeys } from "./useKeys";
import { useSources } from "./useSources";
import { useTimeline } from "./useTimeline";
import { useTracks } from "./useTracks";
import { useWidth } from "./useWidth";
import { useZoomToFinding } from "./useZoomToFinding";
import { MARGIN, toViewport, type Zoom, zoomAround } from "./viewport";

const ELLIPSIS_WIDTH = 22;
const BIN_ZOOM = 1 / 8;

interface Props {
  source: DataSource;
  published: Published;
  onChange(change: Change): void;
  onLoadOlder(): void;
}

export function Overview({ source, published, onChange, onLoadOlder }: Props) {
  const { frame } = published;
  const { controls, agents, selected_mark: selected, selected_prompt: prompt } = frame;
  const labels = useLabels();
  const notes = published.notes?.notes;
  const plotId = useId();
  const plot = useRef<HTMLDivElement>(null);
  const width = useWidth(plot);
  const timeline = useTimeline(source, published);
  const { layout, height, top, ...tracks } = useTracks(frame, timeline);
  const [chosenMode, setMode] = useState<ScaleMode>("folded");
  const [zoom, setZoom] = useState<Zoom | null>(null);
  const [draft, setDraft] = useState<Range | null>(null);
  const [pointer, setPointer] = useState<Point | null>(null);

  const { untimed } = timeline;
  const mode = untimed ? "equal" : chosenMode;
  const scale = useMemo(() => {
    const marks = timeline.parts.map((part) => part.marks);
    return mode === "equal" ? equalScale(marks) : timeScale(marks, mode);
  }, [timeline, mode]);
  const left = frame.history.whole ? MARGIN : MARGIN + ELLIPSIS_WIDTH;
  const view = useMemo(() => toViewport(scale, zoom, width, left), [scale, zoom, width, left]);
  const several = agents.length > 1;
  const hasMarks = timeline.parts.length > 0 && width > 0;
  const hasPrompts = frame.strips.some(({ has_prompts }) => has_prompts);
  const showsContext = hasPrompts && controls.show_context;
  const range = untimed ? controls.position_range : controls.time_range;
  const sourcesOf = useSources(source, frame, showsContext);
  const scene = useMemo(
    () => buildScene(layout, view, top, height, sourcesOf),
    [layout, view, top, height, sourcesOf],
  );

  const sight = useInSight({ frame, layout, view, range, onZoom: setZoom, onBlock: tracks.showBlock });
  // Later, so that its zoom wins over the one that only reaches the range.
  useZoomToFinding(view, setZoom);
  const keys = useKeys({ layout, view, scene, sight, onZoom: setZoom, onRange: setRange, onSelect: select });
  const { outline } = keys;
  const datasets = useMemo(
    () => toDatasets(scene, view, top, selected, prompt, outline, notes),
    [scene, view, top, selected?.strip, selected?.index, prompt?.strip, prompt?.index, outline, notes],
  );
  const hovered = pointer && !draft ? shapeAt(scene, pointer.x, pointer.y + top) : null;
  const hover = keys.hover ?? (pointer && { x: pointer.x, shape: hovered });

  function setRange(next: Range | null) {
    if (next !== null && !hasMarks) return;
    sight.expect(next);
    if (next === null) onChange({ time_range: null, position_range: null });
    else onChange(untimed ? { position_range: next } : { time_range: next });
  }

  function select({ type, marks, index }: Pick<Stop, "type" | "marks" | "index">) {
    const target = { strip: marks.strip.id, index };
    const call = type === "bar" ? source.call("reveal", { target }) : source.call("reveal_prompt", target);
    // It fails only when the record or the kernel is gone, and the next frame shows either.
    call.catch(() => {});
  }

  function click({ x, y }: Point) {
    const shape = shapeAt(scene, x, y + top);
    // The tooltip would cover the row that the click reveals.
    setPointer(null);
    if (shape?.type === "bin") setZoom(zoomAround(view, x, BIN_ZOOM));
    if (shape?.type === "bar" || shape?.type === "step") select(shape);
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div
      class="overview"
      role="group"
      aria-label={labels.overview}
      data-several={several}
      style={{ "--tracks": `${height}px` }}
    >
      <Controls
        mode={mode}
        untimed={untimed}
        marks={timeline.parts.map((part) => part.marks)}
        gaps={scene.gaps}
        hasPrompts={hasPrompts}
        showsContext={showsContext}
        namesLanes={several}
        zoomed={view.zoomed}
        range={draft ?? range}
        onMode={setMode}
        onContext={(show_context) => onChange({ show_context })}
        onResetZoom={() => setZoom(null)}
        onClearRange={() => setRange(null)}
      />
      <div class="overview-axis">
        {hasMarks && <Axis view={view} untimed={untimed} />}
        <Scrollbar view={view} controls={plotId} onZoom={setZoom} />
      </div>
      <div
        ref={tracks.scroller}
        class="overview-tracks"
        style={{ height: `${height}px` }}
        onScroll={(event) => tracks.setScrolled(event.currentTarget.scrollTop)}
      >
        <div class="overview-content" style={{ height: `${Math.max(height, layout.height)}px` }}>
          {several ? (
            <AgentNames
              agents={agents}
              blocks={layout.blocks}
              shown={controls.agent}
              onAgent={(agent) => onChange({ agent })}
            />
          ) : (
            <LaneNames block={at(layout.blocks, 0)} />
          )}
          <Peaks blocks={layout.blocks} whole={frame.history.whole} />
          <Plot
            id={plotId}
            element={plot}
            view={view}
            datasets={datasets}
            height={height}
            markerSize={several ? 49 : 81}
            binned={scene.bins.length > 0}
            range={hasMarks ? range : null}
            draft={draft}
            pointer={pointer}
            hovered={hovered}
            onPointer={setPointer}
            onZoom={setZoom}
            onDraft={setDraft}
            onRange={setRange}
            onClick={click}
            onKey={keys.press}
            onKeysEnd={keys.end}
          />
        </div>
      </div>
      {!frame.history.whole && view.window[0] <= 0 && (
        <PassingButton
          class="overview-older"
          style={{ width: `${ELLIPSIS_WIDTH}px` }}
          aria-label={labels.loadOlder}
          title={labels.loadOlder}
          onClick={onLoadOlder}
        >
          …
        </PassingButton>
      )}
      {showsContext && <SourceLegend steps={scene.steps} whole={frame.history.whole} />}
      {hover && hasMarks && hover.x >= 0 && hover.x <= width && (
        <Hover view={view} untimed={untimed} {...hover} />
      )}
      <Announcement news={keys.news} agents={agents} untimed={untimed} sourcesOf={sourcesOf} />
      {tracks.most > LEAST_HEIGHT && (
        <Grip height={height} least={LEAST_HEIGHT} most={tracks.most} onHeight={tracks.setHeight} />
      )}
    </div>
  );
}
