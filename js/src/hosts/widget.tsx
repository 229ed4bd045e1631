import type { AnyModel } from "@anywidget/types";
import { render } from "preact";
import { App } from "../shell/App";
import { styles } from "../shell/styles";
import { KernelSource, type Pushed } from "../source/kernel";
import { keptPlace } from "./place";
import { watchHostTheme } from "./theme";

export { mountReport } from "./page";

/** For a JupyterLab that takes keys before the shell can stop them. From outside, the host has the focus. */
function suppressShortcuts(host: HTMLElement): void {
  const suppress = (on: boolean) => host.toggleAttribute("data-lm-suppress-shortcuts", on);
  suppress(true);
  // Only the key that saves the notebook gets this far.
  host.addEventListener("keydown", () => {
    suppress(false);
    setTimeout(suppress, 0, true);
  });
}

/** Draws a view in a shadow root inside `el`. Returns the way to remove it. */
export function mount(el: HTMLElement, model: AnyModel, pushed: Pushed): () => void {
  const host = el.appendChild(document.createElement("div"));
  suppressShortcuts(host);
  const root = host.attachShadow({ mode: "open" });
  const source = new KernelSource(model, pushed);
  const mounted = new AbortController();
  const place = keptPlace(model.get("_summary_class"), source, mounted.signal);
  const stopWatching = watchHostTheme(el, (dark) =>
    render(
      <>
        <style>{styles}</style>
        <App source={source} place={place} hostIsDark={dark} />
      </>,
      root,
    ),
  );
  return () => {
    stopWatching();
    mounted.abort();
    render(null, root);
    source.close();
    host.remove();
  };
}
