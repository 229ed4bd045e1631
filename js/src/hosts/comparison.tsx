import type { AnyModel } from "@anywidget/types";
import { type ComparisonSource, Standalone } from "../compare/Standalone";
import { styles } from "../shell/styles";
import { KernelSource, type Pushed } from "../source/kernel";
import { drawInShadow } from "./shadow";

export function mountComparison(el: HTMLElement, model: AnyModel, pushed: Pushed): () => void {
  const kernel = new KernelSource(model, pushed);
  // It passes frames and calls on without looking into them.
  const source = kernel as unknown as ComparisonSource;
  const remove = drawInShadow(el, styles, (dark) => <Standalone source={source} hostIsDark={dark} />);
  return () => {
    remove();
    kernel.close();
  };
}
