import { render } from "preact";
import { followAddress } from "../report/address";
import { Catalog } from "../report/catalog";
import { embedded } from "../report/embedded";
import { followLink } from "../report/links";
import { SnapshotSource } from "../report/source";
import { App } from "../shell/App";
import { styles } from "../shell/styles";
import { printInto } from "./printing";

/** Draws the report that this page holds, in place of `el`'s content and over the whole window. */
export async function mountReport(el: HTMLElement): Promise<void> {
  const catalog = new Catalog(JSON.parse(await embedded("index")));
  const [chosen] = followLink(catalog, location.hash);
  // A search may take a while, so it starts once there is a page to show its progress.
  const source = await SnapshotSource.open(catalog, embedded, { ...chosen, query: "" });
  source.resize(innerHeight);
  addEventListener("resize", () => source.resize(innerHeight));

  const host = document.createElement("div");
  // A snapshot's frame has no address of its own, and shares its history with the notebook.
  const isSnapshot = location.protocol === "about:";
  host.dataset.report = isSnapshot ? "snapshot" : "page";
  el.replaceChildren(host);
  const root = host.attachShadow({ mode: "open" });
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");

  const place = { current: null };

  function draw(): void {
    const { hostTheme } = document.documentElement.dataset;
    render(
      <>
        <style>{styles}</style>
        <App
          source={source}
          place={place}
          hostIsDark={hostTheme ? hostTheme === "dark" : prefersDark.matches}
        />
      </>,
      root,
    );
    const { backgroundColor, colorScheme } = getComputedStyle(root.querySelector(".app") as Element);
    Object.assign(document.documentElement.style, { backgroundColor, colorScheme });
    document.body.style.background = "none";
  }

  prefersDark.addEventListener("change", draw);
  new MutationObserver(draw).observe(document.documentElement, { attributeFilter: ["data-host-theme"] });
  draw();
  requestAnimationFrame(() => setTimeout(() => source.showOverview()));
  if (isSnapshot) return;
  followAddress(source, catalog);
  printInto(root.appendChild(document.createElement("div")), source);
  // So that the shell's keys work before the first click.
  if (window === top) root.querySelector<HTMLElement>(".app")?.focus();
}
