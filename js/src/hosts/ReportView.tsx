import { type ComponentChild, render } from "preact";
import { Catalog } from "../report/catalog";
import { embedded } from "../report/embedded";
import { followLink } from "../report/links";
import { SnapshotSource } from "../report/source";
import { App } from "../shell/App";
import { styles } from "../shell/styles";
import { printInto } from "./printing";

/** A snapshot's frame has no address of its own, and shares its history with the notebook. */
export const isSnapshot = () => location.protocol === "about:";

/** One view of those that the page holds, in a shadow root. It can be printed before it is drawn. */
export class ReportView {
  readonly root: ShadowRoot;
  private readonly place = { current: null };

  /** The ids of its data start with `prefix`. */
  static async open(el: HTMLElement, prefix: string, fragment: string, moreStyles = ""): Promise<ReportView> {
    const parts = (id: string) => embedded(prefix + id);
    const catalog = new Catalog(JSON.parse(await parts("index")));
    const [chosen] = followLink(catalog, fragment);
    // A search may take a while, so it starts once there is a page to show its progress.
    const source = await SnapshotSource.open(catalog, parts, { ...chosen, query: "" });
    return new ReportView(el, catalog, source, prefix, styles + moreStyles);
  }

  private constructor(
    el: HTMLElement,
    readonly catalog: Catalog,
    readonly source: SnapshotSource,
    prefix: string,
    private readonly css: string,
  ) {
    const host = document.createElement("div");
    host.dataset.report = isSnapshot() ? "snapshot" : "page";
    el.replaceChildren(host);
    this.root = host.attachShadow({ mode: "open" });
    this.render(null);
    printInto(this.root.appendChild(document.createElement("div")), source, prefix);
  }

  get app(): HTMLElement {
    return this.root.querySelector(".shell") as HTMLElement;
  }

  /** `onTheme` is called once it is drawn in each theme. */
  draw(onTheme = () => {}): void {
    const { source, place } = this;
    const resize = () => source.resize(this.root.host.clientHeight);
    resize();
    addEventListener("resize", resize);

    const prefersDark = matchMedia("(prefers-color-scheme: dark)");
    const redraw = () => {
      const { hostTheme } = document.documentElement.dataset;
      const dark = hostTheme ? hostTheme === "dark" : prefersDark.matches;
      this.render(<App source={source} place={place} hostIsDark={dark} />);
      onTheme();
    };
    prefersDark.addEventListener("change", redraw);
    new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-host-theme"] });
    redraw();
    requestAnimationFrame(() => setTimeout(() => source.showOverview()));
  }

  private render(app: ComponentChild): void {
    render(
      <>
        <style>{this.css}</style>
        {app}
      </>,
      this.root,
    );
  }
}
