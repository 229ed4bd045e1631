import { useRef, useState } from "preact/hooks";
import { useBounded } from "../common/costLabels";
import { clamp } from "../common/lists";
import { barAt, barsIn, colourOf, ordered, type Pair, periodOf, rangeOf, shareAt, sumOf } from "./bars";
import { useLabels } from "./labels";
import type { Bars, Cost } from "./protocol";
import { useBars } from "./useBars";

interface Props {
  bars: Bars;
  range: Pair | null;
  onBrush(range: Pair | null): Promise<unknown>;
}

/** Cost over time. Its brush takes whole bars, by pointer or by Shift and the arrows. */
export function CostChart({ bars, range, onBrush }: Props) {
  const labels = useLabels();
  const { dollars } = useBounded();
  const host = useRef<HTMLDivElement>(null);
  const anchor = useRef<number | null>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const [draft, setDraft] = useState<Pair | null>(null);
  // What was sent, until the kernel has taken it.
  const [sent, setSent] = useState<{ brush: Pair | null } | null>(null);
  const held = sent ? sent.brush : range && barsIn(bars, range);
  const brush = draft ?? held;
  useBars(host, bars, brush);

  const last = bars.edges.length - 2;
  const cursor = Math.min(pointed ?? last, last);
  const parts = bars.parts.filter(({ bar }) => bar === cursor);
  const period = bars.unit === "week" ? labels.weekOf(periodOf(bars, cursor)) : periodOf(bars, cursor);
  const amount = ({ usd, estimate }: Cost) => dollars(usd, estimate);
  const title = labels.costPer(labels.unit[bars.unit]);
  const drawn = [
    ...new Set(bars.parts.filter(({ cost }) => cost.usd > 0).map(({ series }) => series)),
  ].sort();
  const across = ([from, to]: Pair) => ({
    left: `${100 * shareAt(bars, from)}%`,
    right: `${100 - 100 * shareAt(bars, to + 1)}%`,
  });
  const key = (series: number) => (
    <span key={series} class="spend-key" title={bars.names[series]}>
      <i style={{ background: colourOf(bars, series) }} />
      <span>{bars.names[series] ?? labels.other}</span>
    </span>
  );

  function barOf(event: PointerEvent): number {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return barAt(bars, (event.clientX - left) / width);
  }

  async function send(brush: Pair | null): Promise<void> {
    const change = { brush };
    setSent(change);
    setDraft(null);
    await onBrush(brush && rangeOf(bars, brush));
    setSent((latest) => (latest === change ? null : latest));
  }

  /** The same bars again lift the brush. */
  const choose = (chosen: Pair) => send(String(chosen) === String(held) ? null : chosen);

  function onKeyDown(event: KeyboardEvent): void {
    const moves: Record<string, number> = {
      ArrowLeft: cursor - 1,
      ArrowRight: cursor + 1,
      Home: 0,
      End: last,
    };
    const move = moves[event.key];
    if (move !== undefined) {
      const to = clamp(move, 0, last);
      anchor.current = event.shiftKey ? (anchor.current ?? cursor) : null;
      if (anchor.current !== null) void send(ordered(anchor.current, to));
      setPointed(to);
    } else if (event.key === "Enter" || event.key === " ") void choose([cursor, cursor]);
    else if (event.key === "Escape" && brush) void send(null);
    else return;
    event.preventDefault();
  }

  return (
    <div class="spend">
      <div class="spend-legend">
        <b>{title}</b>
        {bars.names.length > 0 && drawn.map(key)}
      </div>
      <div class="spend-chart">
        <div ref={host} class="spend-bars" aria-hidden="true" data-empty={!bars.parts.length || undefined} />
        <div
          class="spend-plot"
          role="slider"
          tabIndex={0}
          aria-label={title}
          aria-description={labels.brush}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={cursor}
          aria-valuetext={`${period}: ${amount(sumOf(parts)).words}`}
          onKeyDown={onKeyDown}
          onFocus={() => setPointed(cursor)}
          onBlur={() => setPointed(null)}
          onPointerLeave={() => setPointed(null)}
          onPointerDown={(event) => {
            if (event.button !== 0) return;
            event.currentTarget.setPointerCapture(event.pointerId);
            anchor.current = barOf(event);
            setDraft([anchor.current, anchor.current]);
          }}
          onPointerMove={(event) => {
            setPointed(barOf(event));
            if (event.buttons && draft && anchor.current !== null)
              setDraft(ordered(anchor.current, barOf(event)));
          }}
          onPointerUp={(event) => {
            if (draft && anchor.current !== null) void choose(ordered(anchor.current, barOf(event)));
            anchor.current = null;
          }}
          onPointerCancel={() => setDraft(null)}
        >
          {brush && brush[0] <= brush[1] && <div class="spend-brush" style={across(brush)} />}
          {pointed !== null && (
            <div class="spend-cursor" style={across([cursor, cursor])}>
              <div class="floating" data-side={shareAt(bars, cursor) > 0.45 ? "left" : "right"}>
                <b>{period}</b>
                <b>{amount(sumOf(parts)).brief}</b>
                {parts.length > 1 &&
                  parts.map(({ series, cost }) => [
                    key(series),
                    <span key="cost">{amount(cost).least}</span>,
                  ])}
                {!held && <small>{labels.brush}</small>}
              </div>
            </div>
          )}
        </div>
      </div>
    </div>
  );
}
