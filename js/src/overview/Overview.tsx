import { useId, useMemo, useRef, useState } from "preact/hooks";
import { at } from "../common/lists";
import type { Change, Range } from "../source/protocol";
import type { DataSource, Published } from "../source/source";
import { Axis } from "./Axis";
import { Controls } from "./Controls";
import { toDatasets } from "./datasets";
import { equalScale } from "./equalScale";
import { Grip } from "./Grip";
import { Hover } from "./Hover";
import { useLabels } from "./labels";
import { LEAST_HEIGHT } from "./layout";
import { AgentNames, LaneNames, Peaks } from "./Names";
import { Plot, type Point } from "./Plot";
import { Scrollbar } from "./Scrollbar";
import { type ScaleMode, timeScale } from "./scale";
import { buildScene, shapeAt } from "./scene";
import { useSpec } from "./useChart";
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
  const plotId = useId();
  const plot = useRef<HTMLDivElement>(null);
  const width = useWidth(plot);
  const spec = useSpec(source, published.spec);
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
  const scene = useMemo(() => buildScene(layout, view, top, height), [layout, view, top, height]);
  const datasets = useMemo(
    () => toDatasets(scene, view, top, selected, prompt),
    [scene, view, top, selected?.strip, selected?.index, prompt?.strip, prompt?.index],
  );

  useZoomToFinding(view, setZoom);

  const several = agents.length > 1;
  const hasMarks = timeline.parts.length > 0 && width > 0;
  const hasPrompts = frame.strips.some(({ has_prompts }) => has_prompts);
  const showsContext = hasPrompts && controls.show_context;
  const range = untimed ? controls.position_range : controls.time_range;
  const hovered = pointer && !draft ? shapeAt(scene, pointer.x, pointer.y + top) : null;

  function setRange(next: Range | null) {
    if (next === null) onChange({ time_range: null, position_range: null });
    else if (hasMarks) onChange(untimed ? { position_range: next } : { time_range: next });
  }

  function click({ x, y }: Point) {
    const shape = shapeAt(scene, x, y + top);
    // The tooltip would cover the row that the click reveals.
    setPointer(null);
    if (shape?.type === "bin") setZoom(zoomAround(view, x, BIN_ZOOM));
    if (shape?.type !== "bar" && shape?.type !== "step") return;
    const target = { strip: shape.marks.strip.id, index: shape.index };
    const call =
      shape.type === "bar" ? source.call("reveal", { target }) : source.call("reveal_prompt", target);
    // It fails only when the record or the kernel is gone, and the next frame shows either.
    call.catch(() => {});
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div class="overview" role="group" aria-label={labels.overview} data-several={several}>
      <Controls
        mode={mode}
        untimed={untimed}
        marks={timeline.parts.map((part) => part.marks)}
        hasFolds={scene.gaps.length > 0}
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
            spec={spec}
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
          />
        </div>
      </div>
      {!frame.history.whole && view.window[0] <= 0 && (
        <button
          type="button"
          class="overview-older"
          style={{ width: `${ELLIPSIS_WIDTH}px`, height: `${height}px` }}
          aria-label={labels.loadOlder}
          title={labels.loadOlder}
          onClick={onLoadOlder}
        >
          …
        </button>
      )}
      {pointer && hasMarks && pointer.x >= 0 && pointer.x <= width && (
        <Hover view={view} untimed={untimed} x={pointer.x} shape={hovered} />
      )}
      {tracks.most > LEAST_HEIGHT && (
        <Grip height={height} least={LEAST_HEIGHT} most={tracks.most} onHeight={tracks.setHeight} />
      )}
    </div>
  );
}
