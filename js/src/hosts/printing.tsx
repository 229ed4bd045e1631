import { gunzipSync } from "fflate";
import { render } from "preact";
import { PrintedChanges } from "../changes/PrintedChanges";
import { PrintedConversation } from "../conversation/PrintedConversation";
import { bytesOf } from "../report/embedded";
import { allPassages, allRows } from "../report/printed";
import type { SnapshotSource } from "../report/source";
import { allEdits } from "../report/touches";
import { Paper } from "../shell/Paper";

const PAGE_STYLE = `
@page {
  margin: 14mm 12mm;
  @bottom-right { content: counter(page) " / " counter(pages); font: 10px sans-serif; color: #626b7b }
}
@media print {
  html { background: none !important; color-scheme: light !important }
  body { margin: 0 }
}`;

/** The browser's own gunzip is asynchronous, and so would come too late. */
const part = (id: string) => new TextDecoder().decode(gunzipSync(bytesOf(id)));

/** Draws every row into `el` for as long as the browser prints. Until then it costs nothing. */
export function printInto(el: HTMLElement, source: SnapshotSource): void {
  document.head.append(Object.assign(document.createElement("style"), { textContent: PAGE_STYLE }));
  addEventListener("beforeprint", () => {
    if (!source.current.strips.length) source.showOverview();
    const { frame, strips } = source.current;
    const { windows } = source.shown;
    const changes = frame.controls.mode === "changes" && (
      <PrintedChanges frame={frame} {...allEdits(windows.layout, part)} />
    );
    const conversation = frame.controls.mode === "conversation" && windows.layout.total > 0 && (
      <PrintedConversation frame={frame} passages={allPassages(windows, part)} />
    );
    const rows = changes || conversation ? [] : allRows(windows, part);
    render(
      frame.report && (
        <Paper
          frame={frame}
          report={frame.report}
          strips={strips}
          rows={rows}
          notes={source.current.notes?.notes ?? []}
        >
          {changes || conversation}
        </Paper>
      ),
      el,
    );
  });
  addEventListener("afterprint", () => render(null, el));
}
