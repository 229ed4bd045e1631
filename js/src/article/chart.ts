/** An author's chart, which `_export/article/chart.py` wrote. */

import { type Item, type Loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { embedded } from "../report/embedded";
import { lookOf } from "./look";
import { hideTooltip, showTooltip } from "./tooltip";

type Row = Record<string, unknown>;
type Link = [view: number, key: string];
type Spec = TopLevelSpec & { width?: unknown };

interface Stored {
  spec: Spec;
  /** By dataset: what each row opens. */
  opens: Record<string, (Link | null)[]>;
}

const OPENS = "_opens";
const [NARROW_PIXELS, WIDE_PIXELS, SLACK_PIXELS, WIDEST_STEP] = [480, 600, 8, 56];
/** One mark of these stands for many rows. */
const JOINED_MARKS = ["line", "area", "trail"];

const refuse = () => Promise.reject(new Error("A report fetches nothing."));
const OFFLINE = {
  ...{ load: refuse, http: refuse, file: refuse },
  sanitize: (href: string, { context }: { context?: string }) =>
    context === "image" && href.startsWith("data:image/") ? Promise.resolve({ href }) : refuse(),
} as Loader;

export async function drawChart(figure: HTMLElement, follow: (fragment: string) => unknown): Promise<void> {
  const stored: Stored = JSON.parse(await embedded(`${figure.id}-spec`));
  const linkOf = linksIn(stored);
  const scroller = figure.querySelector(".scroller") as HTMLElement;
  const host = scroller.appendChild(Object.assign(document.createElement("div"), { className: "live" }));
  let view: View | undefined;
  let width = 0;

  async function draw(): Promise<void> {
    width = scroller.clientWidth;
    view?.finalize();
    // Interpreted expressions need no `unsafe-eval`.
    const runtime = parse(fitted(stored.spec, width, getComputedStyle(figure).fontFamily), {}, { ast: true });
    const options = { expr: expressionInterpreter, loader: OFFLINE, hover: true, tooltip() {} };
    view = new View(runtime, { ...options, renderer: "svg", container: host });
    let pressed = 0;
    view.addEventListener("pointerdown", (event) => (pressed = (event as PointerEvent).clientX));
    view.addEventListener("pointermove", (event, item) => {
      const link = linkOf(item);
      host.toggleAttribute("data-opens", link !== null);
      const hint = link && (figure.dataset.opens ?? "").replace("{}", String(link[0]));
      showTooltip(event as PointerEvent, (item as { tooltip?: unknown } | null)?.tooltip, hint);
    });
    view.addEventListener("click", (event, item) => {
      const link = linkOf(item);
      // A brush ends in a click too.
      if (!link || Math.abs((event as PointerEvent).clientX - pressed) > SLACK_PIXELS) return;
      hideTooltip();
      follow(`#view-${link[0]}&key=${encodeURIComponent(link[1])}`);
    });
    await view.runAsync();
    if (stored.spec.width === undefined && "mark" in stored.spec) await spread(view, width);
  }

  await draw();
  figure.dataset.ready = "";
  host.addEventListener("pointerleave", hideTooltip);
  addEventListener("resize", () => {
    if (!matchMedia("print").matches && Math.abs(scroller.clientWidth - width) > SLACK_PIXELS) void draw();
  });
}

/** A plain chart takes the page's width, unless it is meant to be small. Any other scrolls. */
function fitted(spec: Spec, room: number, font: string) {
  // A chart with a background of its own has chosen its text's colours for that.
  const config = (spec.background ?? spec.config?.background) ? {} : lookOf(font, room < NARROW_PIXELS);
  const own = compile(spec, { config }).spec;
  const isPlain = "mark" in spec || "layer" in spec;
  const isStepped = own.signals?.some(({ name }) => name === "x_step");
  const isSmall = typeof spec.width === "number" && spec.width < Math.min(WIDE_PIXELS, room - 100);
  if (!isPlain || own.layout || isStepped || isSmall) return own;
  const wide = { ...spec, width: room, autosize: { type: "fit-x", contains: "padding" } } as TopLevelSpec;
  return compile(wide, { config }).spec;
}

/** Vega-Lite gives each category 20 pixels, however few they are. */
async function spread(view: View, room: number): Promise<void> {
  if (!("x_step" in view.getState().signals)) return;
  const axes = (view.container()?.querySelector("svg")?.width.baseVal.value ?? 0) - view.width();
  const step = Math.floor((view.signal("x_step") * (room - axes)) / view.width());
  if (step > view.signal("x_step")) await view.signal("x_step", Math.min(step, WIDEST_STEP)).runAsync();
}

/** Notes on each row what it opens, and returns the way from a mark to that. */
function linksIn({ spec, opens }: Stored): (item: Item | null | undefined) => Link | null {
  // A sum loses that note, but may keep its key. Null where rows of one key disagree.
  const byKey = new Map<unknown, string | null>();
  for (const [name, rows] of Object.entries(spec.datasets as Record<string, Row[]>)) {
    for (const [at, row] of rows.entries()) {
      const link = opens[name]?.[at];
      const text = link ? JSON.stringify(link) : null;
      if (text) row[OPENS] = text;
      if (row.key) byKey.set(row.key, byKey.has(row.key) && byKey.get(row.key) !== text ? null : text);
    }
  }
  return (item) => {
    if (!item?.datum || JOINED_MARKS.includes(item.mark.marktype)) return null;
    // The cells of a `nearest` selection hold their mark.
    const row: Row = item.mark.marktype === "path" ? (item.datum.datum ?? item.datum) : item.datum;
    const text = row[OPENS] ?? byKey.get(row.key);
    return typeof text === "string" ? JSON.parse(text) : null;
  };
}
