import type { AnyModel } from "@anywidget/types";
import { render } from "preact";
import { App } from "../shell/App";
import { styles } from "../shell/styles";
import { KernelSource } from "../source/kernel";
import { watchHostTheme } from "./theme";

/** Draws a view in a shadow root inside `el`. Returns the way to remove it. */
export function mount(el: HTMLElement, model: AnyModel): () => void {
  const host = el.appendChild(document.createElement("div"));
  const root = host.attachShadow({ mode: "open" });
  const source = new KernelSource(model);
  const stopWatching = watchHostTheme(el, (dark) =>
    render(
      <>
        <style>{styles}</style>
        <App source={source} hostIsDark={dark} />
      </>,
      root,
    ),
  );
  return () => {
    stopWatching();
    render(null, root);
    source.close();
    host.remove();
  };
}
