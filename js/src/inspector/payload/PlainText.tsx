import { Marked } from "../../common/Marked";
import { terminalRuns } from "./ansi";
import { Sliced } from "./Sliced";
import { SLICE_CHARS, type Slice } from "./slices";

/** Text as a terminal would show it. */
export function PlainText({ text }: { text: string }) {
  return (
    <div class="inspector-code">
      <Sliced text={text} draw={drawRuns} />
    </div>
  );
}

function drawRuns(text: string, { start, end }: Slice, query: string) {
  const before = text.slice(Math.max(0, start - SLICE_CHARS), start);
  return terminalRuns(text.slice(start, end), before).map((run) => (
    <span
      data-colour={run.colour ?? undefined}
      data-background={run.background ?? undefined}
      data-decorations={run.decorations.join(" ") || undefined}
    >
      <Marked text={run.text} query={query} />
    </span>
  ));
}
