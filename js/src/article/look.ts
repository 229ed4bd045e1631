import type { Config } from "vega-lite";

const [INK, QUIET] = ["currentColor", "#929bab"];
/** The hues of `_scan/cost_chart.py` first. Each shows on light and on dark. */
const CATEGORIES = [
  ...["#3aa0b8", "#8466cc", "#d3a24a", "#5b87e0", "#c9749f"],
  ...["#6aa876", "#d9805a", QUIET, "#a9ad4e", "#a3806b"],
];

/** Below the chart's own. Its text is in the page's colour, so it follows the theme and paper unasked. */
export function lookOf(font: string, isNarrow: boolean): Config {
  const title = { titleColor: INK, titleFontSize: 12, titleFontWeight: "normal" } as const;
  const labels = { labelColor: INK, labelFontSize: 11 };
  return {
    background: "transparent",
    font,
    mark: { color: CATEGORIES[0] },
    rule: { color: INK },
    text: { color: INK },
    range: { category: CATEGORIES },
    view: { stroke: null },
    axis: { ...title, ...labels, gridColor: QUIET, gridOpacity: 0.22, domainColor: QUIET, tickColor: QUIET },
    axisX: { labelSeparation: 8 },
    axisY: isNarrow ? { labelLimit: 110 } : {},
    legend: { ...title, ...labels, ...(isNarrow && { orient: "bottom", columns: 2 }) },
    header: { ...title, ...labels },
    title: { color: INK, subtitleColor: INK },
    style: { "guide-label": { fill: INK }, "guide-title": { fill: INK } },
  };
}
