import { Marked } from "../../common/Marked";
import { diffLines, withoutFileHeader } from "./diff";
import { Sliced } from "./Sliced";
import type { Slice } from "./slices";

const SIGNS = { added: "+", removed: "-", kept: " ", hunk: "" };

export function DiffView({ text }: { text: string }) {
  return (
    <div class="inspector-code inspector-diff">
      <Sliced text={withoutFileHeader(text)} draw={drawLines} />
    </div>
  );
}

function drawLines(diff: string, { start, end }: Slice, query: string) {
  // A line longer than a slice carries on under the sign that it began with.
  const lineStart = start === 0 ? 0 : diff.lastIndexOf("\n", start - 1) + 1;
  const sign = lineStart < start ? diff.charAt(lineStart) : "";
  return diffLines(sign + diff.slice(start, end)).map(({ change, text }) => (
    <div data-change={change}>
      <span class="inspector-sign">{SIGNS[change]}</span>
      <Marked text={text} query={query} />
    </div>
  ));
}
