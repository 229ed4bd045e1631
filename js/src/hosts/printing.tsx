import { gunzipSync } from "fflate";
import { render } from "preact";
import { PrintedChanges } from "../changes/PrintedChanges";
import { PrintedConversation } from "../conversation/PrintedConversation";
import { bytesOf } from "../report/embedded";
import { allPassages, allRows } from "../report/printed";
import type { SnapshotSource } from "../report/source";
import { allEdits } from "../report/touches";
import { Paper } from "../shell/Paper";

/** Draws every row into `el` for as long as the browser prints. Until then it costs nothing. */
export function printInto(el: HTMLElement, source: SnapshotSource, prefix: string): void {
  // The browser's own gunzip is asynchronous, and so would come too late.
  const part = (id: string) => new TextDecoder().decode(gunzipSync(bytesOf(prefix + id)));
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
