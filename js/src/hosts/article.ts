/** A report of several parts. Its text and tables are in the page already, and this adds charts and views. */

import { ArticleAddress, parseLink } from "../article/address";
import { drawChart } from "../article/chart";
import { markPlaceInContents } from "../article/contents";
import { inTurn } from "../article/turns";
import viewStyles from "../article/view.css";
import { copyText } from "../inspector/payload/clipboard";
import { followAddress } from "../report/address";
import { linkTo } from "../report/links";
import { isSnapshot, ReportView } from "./ReportView";

const COPIED_MS = 1500;

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let done: Promise<T> | undefined;
  return () => (done ??= work());
}

/** `open` makes it fit to print, and `draw` shows it. */
function viewIn(figure: HTMLElement, address: ArticleAddress | null) {
  const own = address?.of(figure.id);
  const open = once(async () => {
    const live = figure.querySelector(".live") as HTMLElement;
    const view = await ReportView.open(live, `${figure.id}-`, own?.fragment() ?? "", viewStyles);
    figure.dataset.ready = "";
    const followed = own && followAddress(view.source, view.catalog, own);
    if (address) addCopyButton(figure, view, address);
    return { view, followed };
  });
  const draw = once(async () => {
    const { view, followed } = await open();
    view.draw();
    return { view, followed };
  });
  return { figure, open, draw };
}

function addCopyButton(figure: HTMLElement, { source }: ReportView, address: ArticleAddress): void {
  const caption = figure.querySelector("figcaption") as HTMLElement;
  const { copy = "", copied = "" } = caption.dataset;
  const button = caption.appendChild(document.createElement("button"));
  Object.assign(button, { type: "button", textContent: copy, ariaLive: "polite" });
  button.addEventListener("click", async () => {
    address.of(figure.id).write(linkTo(source.shown.chosen, source.shown.windows.layout), "replaceState");
    // Where the browser refuses, the link is still in its address bar.
    button.textContent = await copyText(location.href).then(
      () => copied,
      () => copy,
    );
    setTimeout(() => (button.textContent = copy), COPIED_MS);
  });
}

/** Tells the notebook how tall its frame must be. That listens only once it has sent its theme. */
function fitFrame(el: HTMLElement): void {
  const tell = () => parent.postMessage({ height: Math.ceil(el.getBoundingClientRect().height) }, "*");
  document.documentElement.dataset.framed = "";
  new ResizeObserver(tell).observe(el);
  addEventListener("message", tell);
}

export async function mountReport(el: HTMLElement): Promise<void> {
  const address = isSnapshot() ? null : new ArticleAddress();
  const figures = (kind: string) => [...el.querySelectorAll<HTMLElement>(`figure.${kind}`)];
  const views = new Map(figures("view").map((figure) => [figure.id, viewIn(figure, address)]));

  /** A link names a heading, a view, or a record in a view. */
  async function follow(fragment: string): Promise<void> {
    const { id, key } = parseLink(fragment);
    const drawn = key === null ? null : await views.get(id)?.draw();
    if (drawn && key !== null) {
      await drawn.followed;
      const { source } = drawn.view;
      // Before the scroll, so that Back returns to the row that was clicked.
      await source.call("reveal", { target: key }).catch((error: Error) => source.showError(error.message));
    }
    const target = document.getElementById(id);
    if (!target) return;
    target.scrollIntoView({ block: isSnapshot() && drawn ? "nearest" : "start" });
    if (!drawn) target.tabIndex = -1;
    (drawn?.view.app ?? target).focus({ preventScroll: true });
  }

  el.addEventListener("click", (event) => {
    const clicked = event.target as Element;
    const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
    const isOnRow = !clicked.closest("a, details") && getSelection()?.isCollapsed !== false;
    const link = isOnRow ? clicked.closest("tr")?.querySelector(".links a") : clicked.closest("a");
    const fragment = link?.getAttribute("href");
    if (!fragment?.startsWith("#") || !(isPlain || isSnapshot())) return;
    // The browser's own way would lose the views' states, and would lead a frame to the notebook's address.
    event.preventDefault();
    if (parseLink(fragment).key === null) address?.push(fragment);
    void follow(fragment);
  });
  address?.onArrival(follow);
  if (isSnapshot()) fitFrame(el);
  else markPlaceInContents(el);

  const charts = figures("chart").map((figure) => {
    const draw = once(() => drawChart(figure, follow));
    return { figure, open: draw, draw };
  });
  inTurn([...views.values(), ...charts]);
}
