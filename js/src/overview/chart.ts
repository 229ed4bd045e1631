import { parse, type Spec, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import type { Range } from "../source/protocol";
// The build compiles it to Vega.
import spec from "./chart.vl.json";
import { type Datasets, PAINTS } from "./datasets";

/** Vega-Lite's own name for the pixels of the selection called "brush". */
const BRUSH_PIXELS = "brush_x";

/** Runs the Altair chart. Nothing else knows of Vega. */
export class Chart {
  private readonly view: View;
  private palette: Record<string, string> = {};
  private datasets: Partial<Datasets> = {};
  private isRunDue = false;

  constructor(private readonly host: HTMLElement) {
    // Interpreted expressions need no `unsafe-eval`.
    const runtime = parse(spec as unknown as Spec, undefined, { ast: true });
    this.view = new View(runtime, { expr: expressionInterpreter, renderer: "canvas", container: host });
  }

  draw(datasets: Datasets, width: number, height: number, markerSize: number): void {
    this.datasets = datasets;
    this.view.width(width).height(height).signal("marker_size", markerSize);
    this.run(() => this.paint());
  }

  /** Takes the colours from the CSS variables in force. */
  readTheme(): void {
    const style = getComputedStyle(this.host);
    const colors = Object.entries(PAINTS).map(([paint, name]) => [
      paint,
      style.getPropertyValue(name).trim(),
    ]);
    this.palette = Object.fromEntries(colors);
    // The brush is drawn in `currentColor`, which a canvas takes from its inline style.
    this.host.querySelector("canvas")?.style.setProperty("color", this.palette.accent ?? null);
    this.view.signal("colors", this.palette);
    this.run(() => this.paint());
  }

  setBrush(pixels: Range | null): void {
    this.run(() => this.view.signal(BRUSH_PIXELS, pixels ?? [0, 0]));
  }

  /** Anchors the brush at `x`. Its other edge then follows the pointer until that is released. */
  startBrush(x: number): void {
    const { left, top } = this.host.getBoundingClientRect();
    const start = new MouseEvent("brushstart", { clientX: Math.round(left + x), clientY: top });
    this.host.querySelector("canvas")?.dispatchEvent(start);
  }

  /** The brush's anchor and its other edge, once the events so far have been handled. */
  async brush(): Promise<Range> {
    await this.view.runAsync();
    return this.view.signal(BRUSH_PIXELS);
  }

  /** Returns the way to stop. */
  watchBrush(listener: (pixels: Range) => void): () => void {
    const handler = (_name: string, pixels: Range) => listener(pixels);
    this.view.addSignalListener(BRUSH_PIXELS, handler);
    return () => this.view.removeSignalListener(BRUSH_PIXELS, handler);
  }

  close(): void {
    this.view.finalize();
    this.host.replaceChildren();
  }

  private paint(): void {
    for (const [name, rows] of Object.entries(this.datasets)) {
      const colored = rows.map((row) => ({ ...row, color: this.palette[row.paint] }));
      this.view.data(name, colored);
    }
  }

  /** A zoom moves both the marks and the brush, and each run draws the whole canvas, so they share one. */
  private run(change: () => void): void {
    change();
    if (this.isRunDue) return;
    this.isRunDue = true;
    queueMicrotask(() => {
      this.isRunDue = false;
      void this.view.runAsync();
    });
  }
}
