import { at } from "../common/lists";
import { useBoard } from "../notes/context";
import type { Frame, Strip } from "../source/protocol";
import { Axis } from "./Axis";
import { brushPixels } from "./brush";
import { Legend } from "./Controls";
import { type Datum, PAINTS, toDatasets } from "./datasets";
import { equalScale } from "./equalScale";
import { LEAST_HEIGHT, layOut, neededHeight } from "./layout";
import { AgentNames, LaneNames, Peaks } from "./Names";
import { SourceLegend } from "./SourceLegend";
import { timeScale } from "./scale";
import { buildScene } from "./scene";
import { timelineBuilder } from "./timeline";
import { toViewport } from "./viewport";

/** With the names at its left, it fits between the margins of A4 and of Letter. */
const WIDTH = 590;

/** The whole Overview as SVG. The chart's canvas has the screen's width and colours, and redraws too late. */
export function PrintedOverview({ frame, strips }: { frame: Frame; strips: Strip[] }) {
  const { agents, controls } = frame;
  const { notes } = useBoard();
  const byId = new Map(strips.map((strip) => [strip.id, strip]));
  const timeline = timelineBuilder()(frame.strips.map((info) => ({ info, strip: byId.get(info.id) })));
  if (timeline.parts.length === 0) return null;

  const { untimed } = timeline;
  const ids = agents.map(({ id }) => id);
  const sized = new Set(
    frame.strips.filter((each) => controls.show_context && each.has_prompts).map(({ agent }) => agent),
  );
  const height = Math.max(LEAST_HEIGHT, neededHeight(ids, timeline, sized));
  const layout = layOut(ids, timeline, height, sized);
  const marks = timeline.parts.map((part) => part.marks);
  const view = toViewport(untimed ? equalScale(marks) : timeScale(marks, "folded"), null, WIDTH);
  const scene = buildScene(layout, view, 0, height);
  const { guides, context, bars, markers } = toDatasets(scene, view, 0, null, null, null, notes);
  const range = untimed ? controls.position_range : controls.time_range;
  const brush = range && brushPixels(view, range);
  const several = agents.length > 1;
  const paint = ({ paint, opacity }: Datum) => ({ fill: `var(${PAINTS[paint]})`, opacity });

  return (
    <div class="overview" data-several={several}>
      <div class="overview-controls">
        <Legend marks={marks} gaps={scene.gaps} namesLanes={several} />
      </div>
      <div class="overview-axis">
        <Axis view={view} untimed={untimed} />
      </div>
      <div class="overview-content">
        {several ? (
          <AgentNames agents={agents} blocks={layout.blocks} shown={controls.agent} onAgent={() => {}} />
        ) : (
          <LaneNames block={at(layout.blocks, 0)} />
        )}
        <Peaks blocks={layout.blocks} whole />
        <svg class="overview-printed" width={WIDTH} height={height} aria-hidden="true">
          {[...guides, ...context, ...bars].map((box, i) => (
            <path
              key={i}
              d={`M${box.left} ${box.top}H${box.right}V${box.bottom}H${box.left}z`}
              style={paint(box)}
            />
          ))}
          {markers.map((marker, i) => (
            <path
              key={`marker ${i}`}
              d={`M${marker.left - 3} ${marker.top - 4}l7 4-7 4z`}
              style={paint(marker)}
            />
          ))}
          {brush && (
            <path class="overview-printed-range" d={`M${brush[0]} 0H${brush[1]}V${height}H${brush[0]}z`} />
          )}
        </svg>
      </div>
      {sized.size > 0 && <SourceLegend steps={scene.steps} whole />}
    </div>
  );
}
