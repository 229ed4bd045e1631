import { followAddress, PAGE_ADDRESS } from "../report/address";
import { isSnapshot, ReportView } from "./ReportView";

const PAGE_STYLE = `
@page {
  margin: 14mm 12mm;
  @bottom-right { content: counter(page) " / " counter(pages); font: 10px sans-serif; color: #626b7b }
}
@media print {
  html { background: none !important; color-scheme: light !important }
  body { margin: 0 }
}`;

/** Draws the one view that this page holds, in place of `el`'s content and over the whole window. */
export async function mountReport(el: HTMLElement): Promise<void> {
  const view = await ReportView.open(el, "", location.hash);
  view.draw(() => {
    const { backgroundColor, colorScheme } = getComputedStyle(view.app);
    Object.assign(document.documentElement.style, { backgroundColor, colorScheme });
    document.body.style.background = "none";
  });
  if (isSnapshot()) return;
  void followAddress(view.source, view.catalog, PAGE_ADDRESS);
  document.head.append(Object.assign(document.createElement("style"), { textContent: PAGE_STYLE }));
  // So that the shell's keys work before the first click.
  if (window === top) view.app.focus();
}
