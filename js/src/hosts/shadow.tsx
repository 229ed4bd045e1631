import { type ComponentChild, render } from "preact";
import { watchHostTheme } from "./theme";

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

/** Draws in a shadow root inside `el`, and again when the notebook's theme changes. Returns the way to remove it. */
export function drawInShadow(el: HTMLElement, styles: string, draw: (dark: boolean) => ComponentChild) {
  const host = el.appendChild(document.createElement("div"));
  suppressShortcuts(host);
  const root = host.attachShadow({ mode: "open" });
  const stopWatching = watchHostTheme(el, (dark) =>
    render(
      <>
        <style>{styles}</style>
        {draw(dark)}
      </>,
      root,
    ),
  );
  return () => {
    stopWatching();
    render(null, root);
    host.remove();
  };
}
