import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { useSettings } from "../common/settings";
import { Chart } from "./chart";

export function useChart(host: RefObject<HTMLElement | null>): Chart | null {
  const { dark } = useSettings();
  const [chart, setChart] = useState<Chart | null>(null);
  useEffect(() => {
    if (!host.current) return;
    const created = new Chart(host.current);
    setChart(created);
    return () => created.close();
  }, [host]);
  useLayoutEffect(() => chart?.readTheme(), [chart, dark]);
  return chart;
}
