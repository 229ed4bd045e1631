import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import { parse, type Spec, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { at } from "../common/lists";
import { useSettings } from "../common/settings";
import { useWidth } from "../overview/useWidth";
import { colourOf, type Pair, ticksOf } from "./bars";
// The build compiles it to Vega.
import spec from "./chart.vl.json";
import type { Bars } from "./protocol";

/** Around the plot, for the axes. chart.css has the same. */
const PADDING = { left: 52, right: 16, top: 8, bottom: 22 };
const HEIGHT = 108;

/** Runs the Altair chart in `host`. Bars outside the brush are pale. */
export function useBars(host: RefObject<HTMLElement | null>, bars: Bars, brush: Pair | null) {
  const { lang } = useSettings();
  const width = useWidth(host) - PADDING.left - PADDING.right;
  const [view, setView] = useState<View | null>(null);
  useEffect(() => {
    if (!host.current) return;
    // Interpreted expressions need no `unsafe-eval`. SVG takes the theme's colours from CSS.
    const runtime = parse(spec as unknown as Spec, undefined, { ast: true });
    const created = new View(runtime, {
      expr: expressionInterpreter,
      renderer: "svg",
      container: host.current,
    });
    setView(created.padding(PADDING).height(HEIGHT - PADDING.top - PADDING.bottom));
    return () => void created.finalize();
  }, [host]);

  const [first, last] = brush ?? [0, Infinity];
  useEffect(() => {
    if (!view || width <= 0) return;
    const { clock, parts } = bars;
    const ticks = ticksOf(bars, width, lang);
    // A gap that grows with the bars, beside the spec's one pixel.
    const inset = (bar: number) =>
      (at(clock, bar + 1) - at(clock, bar)) * (width / clock.length > 12 ? 0.08 : 0);
    const rows = parts.map(({ bar, series, low, cost }) => ({
      left: at(clock, bar) + inset(bar),
      right: at(clock, bar + 1) - inset(bar),
      low,
      high: low + cost.usd,
      colour: colourOf(bars, series),
      opacity: bar >= first && bar <= last ? 1 : 0.3,
    }));
    void view
      .width(width)
      .signal("span", [clock[0], clock.at(-1)])
      .signal("top", Math.max(...rows.map(({ high }) => high), 0) || 1)
      .signal("ticks", [...ticks.keys()])
      .signal("labels", Object.fromEntries(ticks))
      .data("bars", rows)
      .runAsync();
  }, [view, bars, width, first, last, lang]);
}
