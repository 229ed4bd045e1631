import { useLayoutEffect, useState } from "preact/hooks";
import type { DataSource, Published } from "../source/source";

/** What the source has published, at most once per animation frame. */
export function usePublished(source: DataSource): [Published, () => void] {
  const [published, setPublished] = useState(source.current);
  useLayoutEffect(() => {
    let scheduled = 0;
    const unsubscribe = source.subscribe(() => {
      scheduled ||= requestAnimationFrame(() => {
        scheduled = 0;
        setPublished(source.current);
      });
    });
    return () => {
      unsubscribe();
      cancelAnimationFrame(scheduled);
    };
  }, [source]);
  return [published, () => setPublished(source.current)];
}
