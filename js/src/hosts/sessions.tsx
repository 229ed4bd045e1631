/** The session browser and a comparison. They have a bundle of their own, because every report holds the view's. */

import type { AnyModel } from "@anywidget/types";
import { Browser } from "../sessions/Browser";
import chart from "../sessions/chart.css";
import list from "../sessions/sessions.css";
import type { BrowserSource } from "../sessions/source";
import { styles } from "../shell/styles";
import { KernelSource, type Pushed } from "../source/kernel";
import { embedding } from "./carried";
import { mountComparison } from "./comparison";
import { drawInShadow } from "./shadow";

export function mount(el: HTMLElement, model: AnyModel, pushed: Pushed): () => void {
  if (model.get("_is_comparison")) return mountComparison(el, model, pushed);
  const kernel = new KernelSource(model, pushed);
  // It passes frames and calls on without looking into them.
  const source = kernel as unknown as BrowserSource;
  const embed = embedding(model);
  const remove = drawInShadow(el, styles + chart + list, (dark) => (
    <Browser source={source} hostIsDark={dark} embed={embed} />
  ));
  return () => {
    remove();
    kernel.close();
  };
}
