import type { AnyModel } from "@anywidget/types";
import { App } from "../shell/App";
import { styles } from "../shell/styles";
import { KernelSource, type Pushed } from "../source/kernel";
import { keptPlace } from "./place";
import { drawInShadow } from "./shadow";

export { mountReport } from "./page";

/** Draws a view in a shadow root inside `el`. Returns the way to remove it. */
export function mount(el: HTMLElement, model: AnyModel, pushed: Pushed): () => void {
  const source = new KernelSource(model, pushed);
  const mounted = new AbortController();
  const place = keptPlace(model.get("_summary_class"), source, mounted.signal);
  const remove = drawInShadow(el, styles, (dark) => <App source={source} place={place} hostIsDark={dark} />);
  return () => {
    mounted.abort();
    remove();
    source.close();
  };
}
