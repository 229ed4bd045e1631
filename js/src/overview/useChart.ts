import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useSettings } from "../common/settings";
import type { DataSource } from "../source/source";
import { Chart } from "./chart";

const SPEC_PATIENCE_MS = 4000;

/** The published spec, or one that is asked for when none comes. */
export function useSpec(source: DataSource, published: string | null): string | null {
  const [fetched, setFetched] = useState<string | null>(null);
  const spec = published ?? fetched;
  useEffect(() => {
    if (spec !== null) return;
    let wanted = true;
    let timer = setTimeout(ask, SPEC_PATIENCE_MS);
    function ask() {
      source.call("spec", null).then(
        (answer) => wanted && setFetched(answer),
        () => {
          if (wanted) timer = setTimeout(ask, SPEC_PATIENCE_MS);
        },
      );
    }
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [source, spec]);
  return spec;
}

export function useChart(host: RefObject<HTMLElement | null>, spec: string | null): Chart | null {
  const { dark } = useSettings();
  const [chart, setChart] = useState<Chart | null>(null);
  useEffect(() => {
    if (spec === null || !host.current) return;
    const created = new Chart(host.current, spec);
    setChart(created);
    return () => created.close();
  }, [host, spec]);
  useLayoutEffect(() => chart?.readTheme(), [chart, dark]);
  return chart;
}
